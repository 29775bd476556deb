"""The out-of-body survey of a case: the detector, run over its stored frames."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from trocar.encoder import Encoder, Features
from trocar.encoder.saved import WEIGHTS_FILE
from trocar.errors import LibraryError
from trocar.privacy import second_vote
from trocar.privacy.cues import ColourMeter
from trocar.privacy.detector import FLESHY, Detector
from trocar.privacy.exemplars import Exemplar, Exemplars, exemplars_from
from trocar.privacy.view import SURVEYED_FRAMES, WHOLE, View, find_view
from trocar.progress import Progress
from trocar.store import Case, CaseFiles, Store, outside
from trocar.store.arrays import array_names, read_arrays
from trocar.timeline import Timeline
from trocar.training import Arrays

# Raise it when the cues change, with a migration that forgets the surveys made from the old ones.
DETECTOR_VERSION = 2
_MINUTE_S = 60
_BATCH = 256
_MUCH = 0.15  # of a case's frames


def measure(files: CaseFiles) -> Arrays:
    """The outline of a case's view and the cues of its frames, kept once they are worked out."""
    arrays = outside.read_cues(files)
    if arrays is None or not np.array_equal(arrays.get("detector", ()), [DETECTOR_VERSION]):
        view = find_view(files.frames)
        arrays = {
            "detector": np.array([DETECTOR_VERSION]),
            "outline": view.outline,
            "cues": ColourMeter(view).of_jpegs(files.frames),
        }
        outside.write_cues(files, arrays)
    return arrays


def evidence(store: Store, files: CaseFiles, *, is_final: bool = False) -> Arrays:
    """What `measure` gives, with the second vote and the case's usual views.

    Unless it `is_final`, the vote is left for later if it is dear and can wait.
    """
    arrays = measure(files)
    if "usual" not in arrays and (encoder := _voting_encoder(store)):
        if not is_final and _can_wait(files, arrays, encoder):
            return arrays
        vectors = np.concatenate(list(map(second_vote.pooled, _features(files, encoder))))
        usual = second_vote.usual_views(arrays["cues"], vectors)
        arrays["cues"] = second_vote.with_vote(arrays["cues"], vectors, usual)
        arrays["usual"] = usual.astype(np.float16)
        outside.write_cues(files, arrays)
    return arrays


def _can_wait(files: CaseFiles, arrays: Arrays, encoder: Encoder) -> bool:
    """A trained library has to encode each frame again for the vote, which would slow `add`.

    Where colour alone hides much, as of an eye or in fluorescence, search needs the vote at once.
    """
    if files.has_features(encoder):
        return False
    return bool(Detector().looks_outside(arrays["cues"]).mean() <= _MUCH)


def vote_doubts(store: Store, case: Case, time_s: float) -> bool:
    """Whether the second vote is unsure that the stored frame nearest a time shows tissue."""
    if not (encoder := _voting_encoder(store)):
        return False
    frames = store.files(case).frames
    features = encoder.encode_one(frames[frames.nearest(time_s)])[None]
    return bool((second_vote.flesh_of(second_vote.pooled(features)) < FLESHY).any())


def voter_of(store: Store, case: Case) -> second_vote.Voter | None:
    """None in a library that was made with an encoder other than the default."""
    if not (encoder := _voting_encoder(store)):
        return None
    return second_vote.Voter(
        encoder.encode_one, lambda: evidence(store, store.files(case), is_final=True)["usual"]
    )


def _voting_encoder(store: Store) -> Encoder | None:
    """Always the first one, so that neither training nor another encoder changes what is hidden."""
    encoder = store.encoders.first
    return encoder if _can_vote(encoder.folder / WEIGHTS_FILE) else None


@lru_cache(maxsize=16)
def _can_vote(weights: Path) -> bool:
    name = f"backbone.{second_vote.SIGNATURE_TENSOR}"
    return name in array_names(weights) and second_vote.suits(read_arrays(weights, name)[name])


def _features(files: CaseFiles, encoder: Encoder) -> Iterator[Features]:
    """In batches. A library that has been trained no longer stores the stock ones."""
    count = len(files.frames)
    if not files.has_features(encoder):
        return encoder.stream(files.frames, expected=count)
    stored = files.features(encoder)
    return (stored[first : first + _BATCH] for first in range(0, count, _BATCH))


def detector_of(store: Store) -> Detector:
    return Detector(Exemplars(outside.exemplars(store)))


def survey(store: Store, case: Case, *, is_final: bool = False) -> outside.Survey:
    """Judge a case and record the result. Unless it `is_final`, that may be provisional."""
    if is_final:
        evidence(store, store.files(case), is_final=True)
    found = _judge(store, case, detector_of(store))
    _record(store, case, found)
    return found


def views_of(store: Store, case: Case) -> Callable[[float], View]:
    """The outline at a time: the case's, narrowed for a minute in which the scope zooms out."""
    files, outline = store.files(case), outside.outline(store, case)
    usual = View(measure(files)["outline"] if outline is None else np.array(outline))

    @cache
    def in_minute(minute: int) -> View:
        return usual.narrowed(_view_in(files.folder, minute))

    return lambda time_s: in_minute(int(time_s // _MINUTE_S))


@lru_cache(maxsize=1024)  # a case's folder is named after its content
def _view_in(folder: Path, minute: int) -> View:
    frames = CaseFiles(folder).frames
    first, stop = frames.times_s.searchsorted(np.array([minute, minute + 1]) * _MINUTE_S).tolist()
    step = max((stop - first) // SURVEYED_FRAMES, 1)
    return find_view(frames[first:stop:step]) if stop > first else WHOLE


def learn_and_survey(
    store: Store, *, labels_by_case: Mapping[int, Timeline], progress: Progress
) -> list[str]:
    cases, before = list(store.cases), outside.surveys(store)
    exemplars = {
        case.id: _exemplars(store, store.files(case), corrections)
        for case in cases
        if (corrections := labels_by_case.get(case.id))
    }
    outside.replace_exemplars(store, exemplars)
    detector, changed = detector_of(store), []
    for done, case in enumerate(cases):
        progress("Looking for out-of-body views", done, len(cases))
        try:
            found = _judge(store, case, detector)
        except (LibraryError, FileNotFoundError):
            if store.cases.with_id(case.id):
                raise
            continue  # it was removed meanwhile
        if found != before.get(case.id):
            _record(store, case, found)
            changed.append(case.name)
    return changed


def _exemplars(store: Store, files: CaseFiles, corrections: Timeline) -> list[Exemplar]:
    cues = evidence(store, files, is_final=True)["cues"]
    untaught = Detector().looks_outside(cues)
    return exemplars_from(cues, files.frames.times_s, corrections, looked_outside=untaught)


def _judge(store: Store, case: Case, detector: Detector) -> outside.Survey:
    files = store.files(case)
    measured = evidence(store, files)
    cues, has_scope_mask = measured["cues"], not View(measured["outline"]).is_whole
    is_slow = case.frame_rate <= case.rate_hz / 2  # then each of its pictures is a stored frame
    stretches_s = detector.stretches(
        cues, files.frames.times_s, duration_s=case.duration_s, are_all_pictures=is_slow
    )
    share = detector.share_outside(cues, has_scope_mask=has_scope_mask)
    is_provisional = "usual" not in measured and _voting_encoder(store) is not None
    return outside.Survey(share, stretches_s, is_provisional)


def _record(store: Store, case: Case, found: outside.Survey) -> None:
    outline = measure(store.files(case))["outline"]
    outside.write_survey(store, case, found, outline=outline.tolist())
