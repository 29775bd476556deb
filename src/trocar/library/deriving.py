"""The indexing pipeline: a recording to frames, frames to features, features to results."""

import errno
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass

import numpy as np

from trocar import video
from trocar.encoder import GRID, Encoder
from trocar.errors import InputError, LibraryError
from trocar.library import recognising
from trocar.library.privacy import out_of_body
from trocar.library.recordings import open_recording
from trocar.progress import Progress, silent
from trocar.store import Case, CaseFiles, Footage, Source, Store
from trocar.store.active_models import for_every_case
from trocar.tasks.registry import TASKS
from trocar.training import Model

Reached = Callable[[float], None]  # told the share of one case that is done


@dataclass(frozen=True, slots=True)
class Indexed:
    footage: Footage
    part_durations_s: Sequence[float]
    notes: Sequence[str]


def unwatched(share: float) -> None:
    pass


def index_recording(
    store: Store,
    sources: Sequence[Source],
    *,
    rate_hz: float,
    fps: float | None,
    models: Sequence[Model],
    fingerprint: str,
    reached: Reached = unwatched,
) -> Indexed:
    """Write all the files of a new case. The catalogue is left to the caller."""
    recording = video.Recording([source.path for source in sources], fps=fps)
    files = store.files_at(fingerprint, rate_hz=rate_hz)
    _sample(recording, files, rate_hz=rate_hz, encoder=models[0].encoder, reached=reached)
    if changed := [source.path for source in sources if not source.is_untouched()]:
        raise InputError(f"{changed[0]}: it changed while it was read; add it once it is finished")
    footage = Footage(
        fingerprint=fingerprint,
        rate_hz=rate_hz,
        duration_s=recording.duration_s,
        width=recording.width,
        height=recording.height,
        frame_rate=recording.frame_rate,
        codec=recording.codec,
        picture_area=asdict(recording.picture_area),
        damage=recording.damage,
        readings=tuple(recording.readings),
    )
    apply_models(store, footage, for_every_case(models))
    apply_models(store, footage, recognising.likeliest(store, footage, models))
    out_of_body.evidence(store, files)
    return Indexed(footage, recording.part_durations_s, recording.notes)


def complete(
    store: Store, case: Case, models: Sequence[Model], reached: Reached = unwatched
) -> None:
    """Make whatever these models need of a case and it lacks. The caller holds its lock."""
    if not (files := store.files(case)).has_frames():
        recording = open_recording(store, case)
        _sample(recording, files, rate_hz=case.rate_hz, encoder=models[0].encoder, reached=reached)
    apply_models(store, case, models, reached)
    recognising.prepare(store, case)
    out_of_body.evidence(store, files)


def apply_models(
    store: Store, case: Footage, models: Iterable[Model], reached: Reached = unwatched
) -> None:
    files = store.files(case)
    for model in models:
        if not files.results_file(model).exists():
            encode_frames(files, model.encoder, reached)
            features, times_s = files.features(model.encoder), files.frames.times_s
            results = TASKS[model.task].apply(model, features, times_s, case.duration_s)
            files.write_results(model, results)


def apply_waiting(store: Store, *, only: Case | None = None, progress: Progress = silent) -> None:
    """Give their phases to the cases that have been named or labelled as another procedure."""
    models = store.models.active()
    waiting = sorted(models.waiting & {only.id} if only else models.waiting)
    for done, case_id in enumerate(waiting):
        if listed := store.cases.with_id(case_id):
            with explaining_full_disk(store.folder), store.case_lock(listed.fingerprint):

                def reached(share: float, done: int = done) -> None:
                    progress("Finding the phases", done + share, len(waiting))

                if case := store.cases.with_id(case_id):
                    apply_models(store, case, models.needed_by(case), reached)
                    recognising.record(store, [case], models.every)


def try_out(model: Model) -> None:
    """Apply a model to a made-up case, which raises if the model is broken."""
    times_s = np.arange(8) / model.rate_hz
    features = np.ones((len(times_s), GRID, GRID, model.encoder.channels), np.float16)
    TASKS[model.task].apply(model, features, times_s, len(times_s) / model.rate_hz)
    recognising.try_out(model)


def encode_frames(
    files: CaseFiles, encoder: Encoder, reached: Reached = unwatched, *, every: int = 1
) -> None:
    """Store the features of one stored frame in `every`, unless they are there."""
    if files.has_features(encoder, every=every):
        return
    numbers = range(0, len(files.frames), every)

    def watched() -> Iterator[bytes]:
        for number in numbers:
            reached(number / len(files.frames))
            yield files.frames[number]

    files.write_features(encoder, encoder.stream(watched(), expected=len(numbers)), every=every)


def store_frames(
    frames: Iterable[video.Frame],
    files: CaseFiles,
    *,
    encoder: Encoder,
    duration_s: float,
    rate_hz: float,
    reached: Reached,
) -> None:
    """Store frames and their features in one pass, so that decoding and encoding overlap."""

    def watched() -> Iterator[tuple[float, bytes]]:
        for frame in frames:
            reached(frame.time_s / duration_s)
            yield frame.time_s, frame.jpeg

    jpegs = files.write_frames(watched())
    files.write_features(encoder, encoder.stream(jpegs, expected=round(duration_s * rate_hz)))


@contextmanager
def explaining_full_disk(store_name: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise LibraryError(
            f"the disk that holds {store_name} is full ({error.strerror}). Nothing is lost: "
            "free some space and start again"
        ) from error


def _sample(
    recording: "video.Recording",
    files: CaseFiles,
    *,
    rate_hz: float,
    encoder: Encoder,
    reached: Reached,
) -> None:
    with closing(recording.sample(rate_hz)) as frames:
        store_frames(
            frames,
            files,
            encoder=encoder,
            duration_s=recording.duration_s,
            rate_hz=rate_hz,
            reached=reached,
        )
    files.write_shortcut(recording.shortcut)
