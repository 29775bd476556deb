"""Indexing many recordings: a few at a time, entered in the catalogue in the order given."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Literal

from trocar.errors import InputError
from trocar.library.deriving import apply_models, index_recording
from trocar.progress import Progress
from trocar.store import Case, Footage, Source, Store
from trocar.store.store import try_to_take

# A second recording fills the cores while the first is being opened or saved.
_AT_ONCE = 2
_POLL_S = 0.1


@dataclass(frozen=True, slots=True)
class Outcome:
    """What `add` did with one recording. `notes` are what its owner should be told."""

    path: Path
    status: Literal["added", "unchanged", "duplicate", "relinked", "failed"]
    case: str | None = None
    notes: tuple[str, ...] = ()


@dataclass
class _Job:
    source: Source
    footage: Future[Footage] = field(default_factory=Future)
    held: ExitStack = field(default_factory=ExitStack)
    share_done: float = 0.0
    cancelled: bool = False

    def reached(self, share: float) -> None:
        if self.cancelled:
            raise CancelledError
        self.share_done = share


class Batch:
    def __init__(self, store: Store, paths: Sequence[Path], progress: Progress) -> None:
        self._store = store
        self._progress = progress
        self._waiting = deque(paths)
        self._running: deque[_Job] = deque()
        self._bytes_left = {path: _size(path) for path in paths}
        self._bytes_total = sum(self._bytes_left.values())

    def __iter__(self) -> Iterator[Outcome]:
        pool = ThreadPoolExecutor(_AT_ONCE)
        try:
            while self._waiting or self._running:
                yield from self._start_more(pool, window=2 * _AT_ONCE)
                self._report()
                if self._running:
                    if wait([self._running[0].footage], _POLL_S).done:
                        yield from self._finish_oldest()
                elif self._waiting:
                    time.sleep(_POLL_S)  # another process is indexing all that is left
        finally:
            for job in self._running:
                job.cancelled = True
            pool.shutdown(cancel_futures=True)
            for job in self._running:
                job.held.close()
            self._store.erase_leftovers()

    def _start_more(self, pool: Executor, *, window: int) -> Iterator[Outcome]:
        for _ in range(len(self._waiting)):
            if len(self._running) >= window:
                return
            path = self._waiting.popleft()
            try:
                outcome = self._start(path, pool)
            except InputError as error:
                outcome = Outcome(path, "failed", notes=(str(error),))
            if outcome:
                self._bytes_total -= self._bytes_left.pop(path, 0)  # it cost no time
                yield outcome

    def _start(self, path: Path, pool: Executor) -> Outcome | None:
        store = self._store
        job = _Job(store.cases.identify(path))
        fingerprint = job.source.fingerprint
        if case := store.cases.holding(fingerprint):
            return self._recognise(job.source, case)
        lock = store.case_lock(fingerprint)
        if try_to_take(lock):
            job.held.callback(lock.release)
        if not lock.is_locked or store.cases.holding(fingerprint):
            job.held.close()
            self._waiting.append(path)  # somebody else has it in hand: look again later
            return None
        self._running.append(job)
        store.erase_files(fingerprint)
        job.footage = pool.submit(
            index_recording,
            store,
            job.source,
            rate_hz=store.rate_hz,
            models=list(store.models.active().values()),
            reached=job.reached,
        )
        return None

    def _recognise(self, source: Source, case: Case) -> Outcome:
        parts = self._store.cases.sources(case)
        known = next(part for part in parts if part.fingerprint == source.fingerprint)
        if known == source:
            return Outcome(source.path, "unchanged", case.name)
        if known.path != source.path and known.is_in_place():
            note = f"{source.path} is the recording of {case.name}, which is in the library"
            return Outcome(source.path, "duplicate", case.name, (note,))
        self._store.cases.relink(source)
        if known.path == source.path:
            return Outcome(source.path, "unchanged", case.name)
        return Outcome(
            source.path, "relinked", case.name, (f"{case.name} is now at {source.path}",)
        )

    def _finish_oldest(self) -> Iterator[Outcome]:
        job = self._running.popleft()
        path = job.source.path
        with job.held:
            try:
                outcome = self._enter(job.source, job.footage.result())
            except InputError as error:
                outcome = Outcome(path, "failed", notes=(str(error),))
        if outcome is None:
            self._waiting.append(path)
        else:
            self._bytes_left.pop(path, None)
            yield outcome

    def _enter(self, source: Source, footage: Footage) -> Outcome | None:
        """Make the case exist; None if the library was resampled meanwhile."""
        store = self._store
        while True:
            with store.catalogue.writing():
                if footage.rate_hz != store.rate_hz:
                    return None
                models = store.models.active().values()
                if all(store.files(footage).results_file(model).exists() for model in models):
                    names = _names_for(source.path)
                    name = next(name for name in names if not store.cases.named(name))
                    case = store.cases.insert(name, footage, [source])
                    break
            apply_models(store, footage, models)  # a new model took over meanwhile
        notes = list(footage.damage)
        if name != source.path.stem:
            notes.append(f"the name {source.path.stem} is taken, so {source.path} is {case.name}")
        return Outcome(source.path, "added", case.name, tuple(notes))

    def _report(self) -> None:
        begun = sum(job.share_done * job.source.size for job in self._running)
        done = self._bytes_total - sum(self._bytes_left.values()) + begun
        self._progress("Indexing", done, max(self._bytes_total, 1))


def _names_for(path: Path) -> Iterator[str]:
    yield path.stem
    yield (with_folder := f"{path.parent.name}-{path.stem}")
    yield from (f"{with_folder}-{number}" for number in count(2))


def _size(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_size
    return 0
