"""Indexing many recordings: a few at a time, entered in the catalogue in the order given."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import Literal

from trocar.errors import InputError
from trocar.library import privacy_survey
from trocar.library.deriving import apply_models, index_recording
from trocar.library.privacy import privacy_of
from trocar.library.workers import POLL_S, Job, Workers
from trocar.progress import Progress
from trocar.store import Case, Footage, Source, Store
from trocar.store.store import try_to_take


@dataclass(frozen=True, slots=True)
class Outcome:
    """What `add` did with one recording. `notes` are what its owner should be told."""

    path: Path
    status: Literal["added", "unchanged", "duplicate", "relinked", "failed"]
    case: str | None = None
    notes: tuple[str, ...] = ()


class Batch:
    def __init__(
        self, store: Store, paths: Sequence[Path], *, workers: Workers, progress: Progress
    ) -> None:
        self._store = store
        self._workers = workers
        self._progress = progress
        self._waiting = deque(paths)
        self._sizes = {path: _size(path) for path in paths}
        self._bytes_total, self._bytes_done = sum(self._sizes.values()), 0

    def __iter__(self) -> Iterator[Outcome]:
        while self._waiting or self._workers.running:
            yield from self._start_more()
            done = self._bytes_done + self._workers.size_begun
            self._progress("Indexing", done, max(self._bytes_total, 1))
            if job := self._workers.finished():
                yield from self._finish(job)
            elif self._waiting and not self._workers.running:
                time.sleep(POLL_S)  # another process is indexing all that is left

    def _start_more(self) -> Iterator[Outcome]:
        for _ in range(len(self._waiting)):
            if self._workers.are_busy:
                return
            path = self._waiting.popleft()
            try:
                outcome = self._start(path)
            except InputError as error:
                outcome = Outcome(path, "failed", notes=(str(error),))
            if outcome:
                self._bytes_total -= self._sizes[path]  # it cost no time
                yield outcome

    def _start(self, path: Path) -> Outcome | None:
        store = self._store
        source = store.cases.identify(path)
        if case := store.cases.holding(source.fingerprint):
            return self._recognise(source, case)
        with ExitStack() as held:
            if try_to_take(lock := store.case_lock(source.fingerprint)):
                held.callback(lock.release)
            if not lock.is_locked or store.cases.holding(source.fingerprint):
                self._waiting.append(path)  # somebody else has it in hand: look again later
                return None
            store.erase_files(source.fingerprint)
            self._workers.start(
                Job(source, self._sizes[path], held.pop_all()),
                partial(index_recording, rate_hz=store.rate_hz),
                models=store.models.active().values(),
            )
        return None

    def _recognise(self, source: Source, case: Case) -> Outcome:
        parts = self._store.cases.sources(case)
        known = next(part for part in parts if part.fingerprint == source.fingerprint)
        if known.path != source.path and known.is_in_place():
            note = f"{source.path} is the recording of {case.name}, which is in the library"
            return Outcome(source.path, "duplicate", case.name, (note,))
        if known != source:
            self._store.cases.relink(source)
        if known.path == source.path:
            return Outcome(source.path, "unchanged", case.name)
        note = f"{case.name} is now at {source.path}"
        return Outcome(source.path, "relinked", case.name, (note,))

    def _finish(self, job: Job) -> Iterator[Outcome]:
        source: Source = job.subject
        with job.held:
            try:
                outcome = self._enter(source, job.result.result())
            except InputError as error:
                outcome = Outcome(source.path, "failed", notes=(str(error),))
        if outcome is None:
            self._waiting.append(source.path)
        else:
            self._bytes_done += self._sizes[source.path]
            yield outcome

    def _enter(self, source: Source, footage: Footage) -> Outcome | None:
        """Make the case exist; None if the library was resampled meanwhile."""
        store, files = self._store, self._store.files(footage)
        files.erase_drafts()  # of a worker that died
        while True:
            with store.catalogue.writing():
                if footage.rate_hz != store.rate_hz:
                    return None
                models = store.models.active().values()
                if all(files.results_file(model).exists() for model in models):
                    names = _names_for(source.path)
                    name = next(name for name in names if not store.cases.named(name))
                    case = store.cases.insert(name, footage, [source])
                    privacy_survey.survey(store, case)
                    break
            apply_models(store, footage, models)  # a new model took over meanwhile
        notes = list(footage.damage)
        if privacy_of(store, case).is_withheld:
            notes.append(
                f"{case.name} hardly shows the inside of a patient, so it is not exported or "
                "shown to viewers; for bench or microscope footage, see "
                "`trocar outside not-endoscopic`"
            )
        if name != source.path.stem:
            notes.append(f"the name {source.path.stem} is taken, so {source.path} is {case.name}")
        return Outcome(source.path, "added", case.name, tuple(notes))


def _names_for(path: Path) -> Iterator[str]:
    yield path.stem
    yield (with_folder := f"{path.parent.name}-{path.stem}")
    yield from (f"{with_folder}-{number}" for number in count(2))


def _size(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_size
    return 0
