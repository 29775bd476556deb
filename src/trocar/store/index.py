"""The search index on disk: shards, each a memory-mapped file of neighbouring cases' codes.

A shard copies what its cases' own files hold, and is named by a hash of the cases and the model. So
it is never stale, only missing, and a search then builds it in memory.
"""

import hashlib
import json
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from trocar.errors import LibraryError
from trocar.files import erase
from trocar.index.shard import Shard, gather_codes
from trocar.index.steps import step_count
from trocar.store.array_file import ArrayFile
from trocar.store.arrays import write_arrays
from trocar.store.cases import Case
from trocar.store.per_case import PerCase
from trocar.store.store import Store
from trocar.training import Model

# A change to a case rewrites the codes of at most so many. Each shard in use holds a file open.
_SHARD_IDS = 128

_rows: PerCase[Case] = PerCase(
    of_case=lambda _, case: case, of_all=lambda store: {case.id: case for case in store.cases}
)


class IndexedCase:
    """A case with a search model's results, which are opened on first use."""

    def __init__(self, store: Store, case: Case, model: Model) -> None:
        self._store, self._model, self.case = store, model, case
        self.id, self.duration_s = case.id, case.duration_s
        self.steps = step_count(case.duration_s, model.step_s)

    def read(self, name: str, rows: Iterable[tuple[int, int]] | None = None) -> NDArray[Any]:
        return self._results.read(name, rows)

    @cached_property
    def _results(self) -> ArrayFile:
        return ArrayFile(self._store.files(self.case).results_file(self._model))


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The index at one moment. It is immutable, so threads may share it."""

    model: Model
    cases: Mapping[int, IndexedCase]
    shards: tuple[Shard, ...]


class Index:
    """A library's search index. A new snapshot reuses the shards whose cases are unchanged."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._latest: Snapshot | None = None
        self._latest_rows: Mapping[int, Case] | None = None
        self._turn = threading.Lock()

    def snapshot(self) -> Snapshot:
        """The library as it is now. It is the same object until a case or the model changes."""
        store = self._store
        with self._turn:
            model, rows = store.models.active()["search"], _rows.get(store)
            old = self._latest if self._latest and self._latest.model is model else None
            if old and rows is self._latest_rows:
                return old
            known = old.cases if old else {}
            cases = {
                case.id: known[case.id]
                if case.id in known and known[case.id].case == case
                else IndexedCase(store, case, model)
                for case in rows.values()
            }
            self._latest = self._sharded(model, cases, earlier=old.shards if old else ())
            self._latest_rows = rows
            return self._latest

    def _sharded(
        self, model: Model, cases: Mapping[int, IndexedCase], *, earlier: Sequence[Shard]
    ) -> Snapshot:
        kept = {tuple(shard.cases): shard for shard in earlier}
        groups = (tuple(cases[case_id] for case_id in ids) for ids in _ids_by_shard(cases))
        shards = tuple(kept.get(group) or self._open_shard(model, group) for group in groups)
        return Snapshot(model, cases, shards)

    def _open_shard(self, model: Model, cases: Sequence[IndexedCase]) -> Shard:
        file = _shard_file(self._store, model, [(each.id, each.case.fingerprint) for each in cases])
        try:
            return Shard(cases, ArrayFile(file).mapped(), step_s=model.step_s)
        except (LibraryError, KeyError):
            return Shard(cases, gather_codes(cases), step_s=model.step_s)


def save_shards(store: Store, *, afresh: bool = False) -> None:
    """Erase the shards that a change has outdated, and write those that take their place."""
    with store.index_lock():
        model, fingerprints = store.models.active()["search"], store.cases.fingerprints()
        wanted = {
            _shard_file(store, model, [(case_id, fingerprints[case_id]) for case_id in ids]): ids
            for ids in _ids_by_shard(fingerprints)
        }
        for file in store.index_folder.glob("*"):
            if afresh or file not in wanted:
                with suppress(PermissionError):  # Windows keeps a mapped file; it goes next time
                    erase(file)
        for file in (file for file in wanted if not file.exists()):
            cases = list(filter(None, map(store.cases.with_id, wanted[file])))
            # A full disk or a damaged case must not fail the change, since searches can do without.
            with suppress(LibraryError, OSError):
                if len(cases) == len(wanted[file]):
                    store.index_folder.mkdir(exist_ok=True)
                    write_arrays(file, gather_codes([IndexedCase(store, c, model) for c in cases]))


def _ids_by_shard(case_ids: Iterable[int]) -> list[list[int]]:
    return [list(ids) for _, ids in groupby(sorted(case_ids), lambda each: each // _SHARD_IDS)]


def _shard_file(store: Store, model: Model, cases: list[tuple[int, str]]) -> Path:
    name = hashlib.sha256(json.dumps([model.id, cases]).encode()).hexdigest()[:16]
    return store.index_folder / f"{name}.safetensors"
