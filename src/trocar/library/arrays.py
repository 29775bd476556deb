"""A case's features, descriptors and probabilities, as NumPy arrays with their times."""

import io

import numpy as np

from trocar.index.codes import FIXED_POINT
from trocar.index.steps import reduced
from trocar.library.deriving import apply_waiting, encode_frames, explaining_full_disk
from trocar.library.phases import phase_models, recognised_online
from trocar.progress import Progress, silent
from trocar.series import TimeSeries
from trocar.store import Case, Store
from trocar.tasks.phases.task import predictor, to_series


def features(
    store: Store,
    case: str | Case,
    *,
    grid: bool = False,
    tuned: bool = True,
    progress: Progress = silent,
) -> TimeSeries:
    """The encoder's output for each stored frame: float32, shaped (frame, channel).

    With `grid` it is not averaged over the picture: (frame, 3, 3, channel). The encoder is the one
    that search reads, which training tunes on the library's labels. `tuned=False` gives the encoder
    as published, which has seen none of them.
    """
    found = store.cases[case]
    encoder = store.models.active()["search"].encoder if tuned else store.encoders.stock
    with explaining_full_disk(store.folder), store.case_lock(found.fingerprint):
        files = store.files(store.cases[found])
        encode_frames(files, encoder, lambda share: progress("Encoding", share, 1))
        values = reduced(
            files.features(encoder),
            lambda some: some.astype(np.float32) if grid else some.mean((1, 2), dtype=np.float32),
        )
        return TimeSeries(files.frames.times_s.copy(), values)


def descriptors(store: Store, case: str | Case) -> TimeSeries:
    """The search model's vectors, at even steps: float32, shaped (step, dimension).

    Two moments are as alike as the cosine of their mean descriptors.
    """
    model = store.models.active()["search"]
    stored = store.files(store.cases[case]).results(model, "descriptors")["descriptors"]
    times_s = np.arange(len(stored), dtype=np.float64) * model.step_s
    return TimeSeries(times_s, np.divide(stored, FIXED_POINT, dtype=np.float32))


def probabilities(
    store: Store, case: str | Case, *, online: bool = False, progress: Progress = silent
) -> TimeSeries:
    """Each phase's probability at each frame: float32, shaped (frame, phase). Rows sum to 1.

    The phases are its `labels`. They come from the model alone, whatever people have labelled.
    `online` gives what the causal model knew at each moment. A case of a procedure that was never
    taught has no labels, and so no columns.
    """
    found = store.cases[case]
    apply_waiting(store, only=found, progress=progress)
    files = store.files(found)
    times_s = files.frames.times_s.copy()
    if (model := store.models.active().model_for(found, "phases")) is None:
        phase_models(store)  # raises if the lack of any model is why
        return TimeSeries(times_s, np.zeros((len(times_s), 0), np.float32))
    if online:
        arrays = recognised_online(store, found, model, progress)
        times_s, values = arrays["starts_s"], arrays["probabilities"]
    else:
        with explaining_full_disk(store.folder), store.case_lock(found.fingerprint):
            encode_frames(store.files(store.cases[found]), model.encoder)
            _, values = predictor(model).offline(files.features(model.encoder), times_s)
    return to_series(model, times_s, values)


def encode_arrays(store: Store, case: str | Case) -> bytes:
    """A case's `features`, `descriptors` and `probabilities` as a NumPy `.npz` file.

    Each has its times beside it, such as `features_times_s`, and `phases` names the columns of the
    probabilities. Those two are left out until phases have been trained.
    """
    series = {"features": features(store, case), "descriptors": descriptors(store, case)}
    arrays, file = {}, io.BytesIO()
    if store.models.active().of_task("phases"):
        series["probabilities"] = probabilities(store, case)
        arrays["phases"] = np.array(series["probabilities"].labels, str)
    for name, (times_s, values) in series.items():
        arrays |= {name: values, f"{name}_times_s": times_s}
    np.savez(file, **arrays)  # type: ignore[arg-type]
    return file.getvalue()
