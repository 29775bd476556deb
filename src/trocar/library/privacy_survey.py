"""Running the detector over a case's stored frames."""

from collections.abc import Mapping

import numpy as np

from trocar.learning import Arrays
from trocar.outside.cues import cues_of_jpegs
from trocar.outside.detector import Detector, lessons_from
from trocar.outside.view import View, find_view
from trocar.progress import Progress
from trocar.store import Case, CaseFiles, Store, outside
from trocar.timeline import Timeline


def measure(files: CaseFiles) -> Arrays:
    """The outline of a case's view and the cues of its frames, kept once they are worked out."""
    if (arrays := outside.read_cues(files)) is None:
        view = find_view(files.frames)
        arrays = {"outline": view.outline, "cues": cues_of_jpegs(files.frames, view)}
        outside.write_cues(files, arrays)
    return arrays


def detector_of(store: Store) -> Detector:
    return Detector(outside.lessons(store))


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
        case.id: lessons_from(measure(files)["cues"], files.frames.times_s, corrections)
        for case in cases
        if (corrections := labels_by_case.get(case.id))
        for files in [store.files(case)]
    }
    outside.replace_lessons(store, lessons)
    detector, changed = detector_of(store), []
    for done, case in enumerate(cases):
        progress("Looking for out-of-body views", done, len(cases))
        if (found := _judge(store, case, detector)) != before.get(case.id):
            _record(store, case, found)
            changed.append(case.name)
    return changed


def _judge(store: Store, case: Case, detector: Detector) -> outside.Survey:
    files = store.files(case)
    cues = measure(files)["cues"]
    stretches_s = detector.stretches(cues, files.frames.times_s, duration_s=case.duration_s)
    return outside.Survey(detector.share_outside(cues), stretches_s)


def _record(store: Store, case: Case, found: outside.Survey) -> None:
    outline = measure(store.files(case))["outline"]
    outside.write_survey(store, case, found, outline=outline.tolist())
