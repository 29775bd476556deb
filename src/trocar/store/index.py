"""The search index: each case's own results file, with its codes kept in memory between searches.

There is no library-wide file, so adding or removing a case touches only that case.
"""

import json
import math
import os
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trocar.learning import Model
from trocar.retrieval.recipes import step_s
from trocar.retrieval.shelf import Shelf
from trocar.store.arrays import damaged
from trocar.store.cases import Case
from trocar.store.store import Store

_SHELF_IDS = 64  # a change to a case reads again the codes of at most so many
_DTYPES = {"I8": "<i1", "I16": "<i2", "U64": "<u8", "F32": "<f4", "F64": "<f8"}


class IndexedCase:
    """Reads rows straight from a safetensors file. None is held open or mapped: a mapping costs
    a file descriptor, and a library has thousands of cases."""

    def __init__(self, case: Case, file: Path) -> None:
        self.case, self.file = case, file
        self.id, self.duration_s = case.id, case.duration_s
        try:
            with file.open("rb") as stored:
                header_bytes = int.from_bytes(stored.read(8), "little")
                header = json.loads(stored.read(min(header_bytes, 1 << 16)))
            self._layout = {
                name: (np.dtype(_DTYPES[a["dtype"]]), a["shape"], 8 + header_bytes + offsets[0])
                for name, a in header.items()
                if (offsets := a.get("data_offsets"))
            }
            self.steps: int = self._layout["descriptors"][1][0]
        except (FileNotFoundError, ValueError, KeyError) as error:
            raise damaged(file) from error

    def read(self, name: str, first: int = 0, stop: int | None = None) -> NDArray[Any]:
        if name not in self._layout:
            raise damaged(self.file)
        dtype, (count, *row), offset = self._layout[name]
        count, row_bytes = (
            (count if stop is None else stop) - first,
            math.prod(row) * dtype.itemsize,
        )
        try:  # a search makes hundreds of small reads, and a file object would double their cost
            stored = os.open(self.file, os.O_RDONLY | getattr(os, "O_BINARY", 0))
        except FileNotFoundError as error:
            raise damaged(self.file) from error
        try:
            os.lseek(stored, offset + first * row_bytes, os.SEEK_SET)
            data = os.read(stored, count * row_bytes)
        finally:
            os.close(stored)
        if len(data) != count * row_bytes:
            raise damaged(self.file)
        return np.ndarray((count, *row), dtype, data)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The cases of one moment, as one model describes them. Threads may share it."""

    revision: int
    model: Model
    cases: Mapping[int, IndexedCase]
    shelves: tuple[Shelf, ...]


class Index:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._latest: Snapshot | None = None
        self._turn = threading.Lock()

    def snapshot(self) -> Snapshot:
        """The library as it is now. Only the shelves that have changed are read again."""
        with self._turn:
            revision = self._store.catalogue.revision
            if self._latest is None or self._latest.revision != revision:
                self._latest = self._updated(self._latest, revision)
            return self._latest

    def _updated(self, old: Snapshot | None, revision: int) -> Snapshot:
        model = self._store.models.active()["search"]
        known = old.cases if old and old.model.id == model.id else {}
        cases = {
            case.id: known[case.id]
            if case.id in known and known[case.id].case == case
            else IndexedCase(case, self._store.files(case).results_file(model))
            for case in sorted(self._store.cases, key=lambda case: case.id)
        }
        kept = {tuple(shelf.cases): shelf for shelf in old.shelves} if old else {}
        groups = groupby(cases.values(), key=lambda case: case.id // _SHELF_IDS)
        shelves = tuple(
            kept.get(group) or Shelf(group, step_s=step_s(model))
            for group in (tuple(members) for _, members in groups)
        )
        return Snapshot(revision, model, cases, shelves)
