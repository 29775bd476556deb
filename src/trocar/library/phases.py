"""A case's phases: from a person where they have labelled it, else from the model."""

from contextlib import closing
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from trocar.errors import LibraryError, UsageError
from trocar.library.deriving import apply_waiting, encode_frames, explaining_full_disk, store_frames
from trocar.library.recordings import open_recording
from trocar.privacy.stretches import without
from trocar.progress import Progress, silent
from trocar.store import Case, Store
from trocar.store.active_models import ActiveModels
from trocar.store.labels import find
from trocar.store.revisions import Revision
from trocar.tasks.phases import recognise_online, to_timeline
from trocar.timeline import PHASE_TRACK, Span, Timeline
from trocar.training import Arrays, Model

# A shorter gap in a person's labels was left on purpose, or by rounding; the model stays out of it.
_SHORTEST_FILLED_GAP_S = 10.0
SHORTEST_SPAN_S = 0.1
"""A shorter span is a sliver, which nobody meant and nobody can see."""


class CasePhases(NamedTuple):
    """The two sources of a case's phases. Either may be empty."""

    saved: Timeline
    predicted: Timeline
    left_empty: Timeline = Timeline()  # where a person said that there is no phase

    def merged(self) -> Timeline:
        """The phases that users see: the saved ones, with predictions in their long gaps."""
        if not (self.predicted and (self.saved or self.left_empty)):
            return self.saved or self.predicted
        edges_s = [0.0, *(edge for span in self.saved for edge in (span.start_s, span.end_s))]
        gaps = [
            Span(start_s, end_s)
            for start_s, end_s in list(pairwise([*edges_s, self.predicted.end_s]))[::2]
            if end_s - start_s >= _SHORTEST_FILLED_GAP_S or not self.saved
        ]
        fillers = [span for gap in without(gaps, self.left_empty) for span in self._filling(gap)]
        return Timeline([*self.saved, *fillers])

    def _filling(self, gap: Span) -> list[Span]:
        """The predictions in a gap. A sliver at either end of it goes to its neighbour."""
        spans = list(self.predicted.within(gap.start_s, gap.end_s))
        if len(spans) > 1 and round(spans[0].duration_s, 6) < SHORTEST_SPAN_S:
            spans[:2] = [replace(spans[1], start_s=spans[0].start_s)]
        if len(spans) > 1 and round(spans[-1].duration_s, 6) < SHORTEST_SPAN_S:
            spans[-2:] = [replace(spans[-2], end_s=spans[-1].end_s)]
        return [span for span in spans if round(span.duration_s, 6) >= SHORTEST_SPAN_S]


def phases(
    store: Store,
    case: str,
    *,
    online: bool = False,
    predicted: bool = False,
    progress: Progress = silent,
) -> Timeline:
    """A person's labels where there are any, else the model's; `predicted` gives only those.

    A case of a procedure that was never taught gets none from a model.
    `online` gives what the causal model knew at each moment. For that the recording is read
    as `live` reads it, since the stored frames were chosen and cropped with hindsight.
    """
    found = store.cases[case]
    apply_waiting(store, only=found, progress=progress)
    if (model := store.models.active().model_for(found, "phases")) is None:
        saved = Timeline() if online or predicted else phases_of(store, found).saved
        if not saved:
            phase_models(store)  # raises if the lack of any model is why
        return saved
    if online:
        return to_timeline(
            model, recognised_online(store, found, model, progress), found.duration_s
        )
    return predicted_phases(store, found, model) if predicted else phases_of(store, found).merged()


def phases_of(store: Store, case: Case, models: ActiveModels | None = None) -> CasePhases:
    """A case's saved and predicted phases. Pass `models` when reading many cases."""
    own = find(store, case, PHASE_TRACK) or Revision.blank(PHASE_TRACK)
    model = (models or store.models.active()).model_for(case, "phases")
    predicted = predicted_phases(store, case, model) if model else Timeline()
    return CasePhases(own.timeline, predicted, own.judged)


def phase_models(store: Store) -> list[Model]:
    """The phase model of each taught procedure, or an error that says why there is none."""
    if models := store.models.active().of_task("phases"):
        return models
    for entry in store.models.entries():
        if entry.active and entry.task == "phases":
            folder = store.models.load(entry.id).encoder.folder  # raises if it is damaged
            raise LibraryError(f"the encoder in {folder} is damaged", code="encoder_damaged")
    raise UsageError("there is no phase model yet", code="no_phase_model")


def phase_model(store: Store, procedure: str | None = None) -> Model:
    """A procedure's phase model. With only one taught procedure, that need not be named."""
    models, active = phase_models(store), store.models.active()
    if procedure is None and len(models) == 1:
        return models[0]
    if procedure is None:
        listed = ", ".join(one.name for one in active.procedures.all if one.model_id)
        raise UsageError(f"name one of the procedures: {listed}", code="which_procedure")
    found = active.procedures.named(procedure)
    if (model := active.with_id(found.model_id)) is None:
        raise UsageError(f"{found.name} has no phase model yet", code="no_phase_model")
    return model


def predicted_phases(store: Store, case: Case, model: Model) -> Timeline:
    return to_timeline(model, store.files(case).results(model), case.duration_s)


def recognised_online(store: Store, case: Case, model: Model, progress: Progress) -> Arrays:
    """What the causal model says of each frame, with the recording read as `live` reads it."""
    from trocar.video import replay

    files = store.online_files(case)
    with explaining_full_disk(store.folder), store.case_lock(case.fingerprint):
        if not files.has_frames():
            recording = open_recording(store, case)
            with closing(replay(recording, case.rate_hz)) as frames:
                store_frames(
                    frames,
                    files,
                    encoder=model.encoder,
                    duration_s=case.duration_s,
                    rate_hz=case.rate_hz,
                    reached=lambda share: progress("Following the recording", share, 1),
                )
        encode_frames(files, model.encoder)
        features, times_s = files.features(model.encoder), files.frames.times_s
        return recognise_online(model, features, times_s, case.duration_s)
