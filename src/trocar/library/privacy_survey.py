"""Running the detector over a case's stored frames."""

from collections.abc import Mapping

import numpy as np

from trocar.errors import LibraryError
from trocar.learning import Arrays
from trocar.outside.cues import Gauge
from trocar.outside.detector import Detector
from trocar.outside.lessons import Example, Lessons, examples_from
from trocar.outside.view import View, find_view
from trocar.progress import Progress
from trocar.store import Case, CaseFiles, Store, outside
from trocar.timeline import Timeline


def measure(files: CaseFiles) -> Arrays:
    """The outline of a case's view and the cues of its frames, kept once they are worked out."""
    if (arrays := outside.read_cues(files)) is None:
        view = find_view(files.frames)
        arrays = {"outline": view.outline, "cues": Gauge(view).of_jpegs(files.frames)}
        outside.write_cues(files, arrays)
    return arrays


def detector_of(store: Store) -> Detector:
    return Detector(Lessons(outside.lessons(store)))


def survey(store: Store, case: Case) -> outside.Survey:
    """Judge a case and record the result."""
    found = _judge(store, case, detector_of(store))
    _record(store, case, found)
    return found


def view_of(store: Store, case: Case) -> View:
    outline = outside.outline(store, case)
    return View(measure(store.files(case))["outline"] if outline is None else np.array(outline))


def learn_and_survey(
    store: Store, *, labels_by_case: Mapping[int, Timeline], progress: Progress
) -> list[str]:
    cases, before = list(store.cases), outside.surveys(store)
    lessons = {
        case.id: _examples(store.files(case), corrections)
        for case in cases
        if (corrections := labels_by_case.get(case.id))
    }
    outside.replace_lessons(store, lessons)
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


def _examples(files: CaseFiles, corrections: Timeline) -> list[Example]:
    cues = measure(files)["cues"]
    untaught = Detector().looks_outside(cues)
    return examples_from(cues, files.frames.times_s, corrections, looked_outside=untaught)


def _judge(store: Store, case: Case, detector: Detector) -> outside.Survey:
    files = store.files(case)
    measured = measure(files)
    cues, has_scope_mask = measured["cues"], not View(measured["outline"]).is_whole
    stretches_s = detector.stretches(cues, files.frames.times_s, duration_s=case.duration_s)
    return outside.Survey(detector.share_outside(cues, has_scope_mask=has_scope_mask), stretches_s)


def _record(store: Store, case: Case, found: outside.Survey) -> None:
    outline = measure(store.files(case))["outline"]
    outside.write_survey(store, case, found, outline=outline.tolist())
