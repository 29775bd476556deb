"""Each tag's detector, and what it finds in each case.

Both follow from the marks and the search model, and are kept in files only to save time. A detector
stays as it is until the tag is taught or trained again, so a correction moves nothing else.
"""

import hashlib
import json
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from trocar.errors import LibraryError
from trocar.files import atomically, erase
from trocar.index.codes import FIXED_POINT
from trocar.index.steps import Vectors
from trocar.labels.names import name_key
from trocar.progress import Progress, silent
from trocar.store import Case, Store, labels
from trocar.store.array_file import ArrayFile
from trocar.store.arrays import sound_arrays, write_arrays
from trocar.tasks.presence.tags import Detector, MarkedCase, fit_detector
from trocar.training import Model
from trocar.training.arrays import Doubles
from trocar.training.judged import TAG_TRACK, judged_for, of_label


@dataclass(frozen=True, eq=False)
class TagDetector:
    """A detector, with the search model whose descriptors it reads."""

    detector: Detector
    search: Model

    @cached_property
    def id(self) -> str:
        return _digest(self.search.id, self.detector.weights.tolist(), self.detector.bias)

    def spans(self, store: Store, case: Case) -> Doubles:
        if kept := sound_arrays(file := self.results_file(store, case)):
            return kept["spans"]
        descriptors, step_s = _descriptors(store, case, self.search), self.search.step_s
        rows = self.detector.spans(descriptors, step_s=step_s, duration_s=case.duration_s)
        with suppress(OSError):  # the case may just have gone, or the disk be full
            write_arrays(file, {"spans": rows})
        return rows

    def results_file(self, store: Store, case: Case) -> Path:
        return store.files(case).folder / f"tag-{self.id}.safetensors"


def marked_cases(store: Store) -> dict[str, list[int]]:
    """By tag, the ids of the cases that have marks of it."""
    return labels.names(store, track=TAG_TRACK).get(TAG_TRACK, {})


def detector_of(store: Store, name: str, search: Model) -> TagDetector | None:
    """As it was last learnt; after a restore or a change of search model, it is learnt now."""
    known, file = store.cached(_known), _file(store, name, search)
    try:
        state: object = (found := file.stat()).st_mtime_ns, found.st_ino
    except OSError:  # too few marks, as a rule: try again once something has changed
        state = store.catalogue.changed_since(None)[0]
    if file not in known or known[file][0] != state:
        known[file] = state, _read(file, search) or _learn(store, name, search)
    return known[file][1]


def learn_again(
    store: Store, name: str, *, exclude: Collection[int] = (), progress: Progress = silent
) -> TagDetector | None:
    """Learn a tag from all its marks, but those in some cases, and apply it to every case."""
    search, cases = store.models.active()["search"], list(store.cases)
    old = _read(_file(store, name, search), search)
    new = _learn(store, name, search, exclude=exclude)
    for done, case in enumerate(cases):
        progress(f"Applying {name}", done, len(cases))
        if old and not (new and new.id == old.id):
            erase(old.results_file(store, case))
        with suppress(LibraryError):  # a damaged case holds up no other
            if new:
                new.spans(store, case)
    return new


def learn_all(store: Store, *, exclude: Collection[int] = (), progress: Progress = silent) -> None:
    """Learn every tag again, and erase the detectors of tags and search models that have gone."""
    search, names = store.models.active()["search"], marked_cases(store)
    for name in names:
        learn_again(store, name, exclude=exclude, progress=progress)
    for file in set(_folder(store).glob("*")) - {_file(store, name, search) for name in names}:
        erase(file)


def _learn(
    store: Store, name: str, search: Model, *, exclude: Collection[int] = ()
) -> TagDetector | None:
    marked = []
    for case in filter(None, map(store.cases.with_id, marked_cases(store).get(name, ()))):
        if case.id not in exclude and (marks := labels.find(store, case, TAG_TRACK)):
            present = of_label((s for s in marks.timeline if s.source == "person"), name).joined()
            with suppress(LibraryError):
                if judged := judged_for(name, present, marks.judged, is_listed=False):
                    descriptors = _descriptors(store, case, search)
                    marked.append(MarkedCase.of(descriptors, present, judged, step_s=search.step_s))
    detector, file = fit_detector(marked) if marked else None, _file(store, name, search)
    with suppress(OSError):
        if detector:
            file.parent.mkdir(exist_ok=True)
            with atomically(file) as draft:
                stored = vars(detector) | {"weights": detector.weights.tolist()}
                draft.write_text(json.dumps(stored), encoding="utf-8")
        else:
            erase(file)
    return TagDetector(detector, search) if detector else None


def _read(file: Path, search: Model) -> TagDetector | None:
    try:
        stored: dict[str, Any] = json.loads(file.read_bytes())
        stored["weights"] = np.array(stored["weights"], np.float32)
        return TagDetector(Detector(**stored), search)
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _descriptors(store: Store, case: Case, search: Model) -> Vectors:
    stored = ArrayFile(store.files(case).results_file(search)).read("descriptors")
    descriptors: Vectors = np.multiply(stored, np.float32(1 / FIXED_POINT), dtype=np.float32)
    return descriptors


def _known(store: Store) -> dict[Path, tuple[object, TagDetector | None]]:
    return {}


def _folder(store: Store) -> Path:
    return store.folder / "tags"


def _file(store: Store, name: str, search: Model) -> Path:
    """Named by a hash, since a tag's name is free text that must go with its last mark."""
    return _folder(store) / f"{_digest(search.id, name_key(name))}.json"


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]
