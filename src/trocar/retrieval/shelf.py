"""The compact codes of some cases, side by side in memory, and the scan over them."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from trocar.retrieval.describing import BLOCK_STEPS
from trocar.retrieval.scope import Scope, Sieve, places
from trocar.retrieval.steps import Vectors

_CACHED_VALUES = 100_000  # codes become floats in pieces that stay in a core's cache


class Described(Protocol):
    """A case with what `describe_case` made of it."""

    @property
    def id(self) -> int: ...
    @property
    def duration_s(self) -> float: ...
    @property
    def steps(self) -> int: ...

    def read(self, name: str, first: int = 0, stop: int | None = None) -> NDArray[Any]:
        """Some rows of one array."""


class Shelf:
    """Cases in order of id. A block stands for the windows whose middle step it holds."""

    def __init__(self, cases: Sequence[Described], *, step_s: float) -> None:
        self.cases = cases
        self._codes = np.concatenate([case.read("codes") for case in cases])
        self._case_steps = np.array([case.steps for case in cases])
        self._case_origins = np.cumsum(self._case_steps) - self._case_steps
        self._case_blocks = -(-self._case_steps // BLOCK_STEPS)
        self._first_blocks = np.cumsum(self._case_blocks) - self._case_blocks
        firsts = (np.arange(len(self._codes)) - self._each(self._first_blocks)) * BLOCK_STEPS
        self._edges = np.append(firsts + self._each(self._case_origins), self._case_steps.sum())
        self._edges = self._edges.astype(np.float64)
        scales = np.concatenate([case.read("code_scales") for case in cases])
        self._weights = (scales * np.diff(self._edges)).astype(np.float32)
        case_ids = self._each(np.array([case.id for case in cases]))
        self._middles = places(case_ids, (firsts + BLOCK_STEPS / 2) * step_s)

    def estimate(self, query: Vectors, *, steps: int, scope: Scope, sieve: Sieve) -> Vectors:
        """For each block, about what its windows of `steps` score; -inf if none can be a hit."""
        held = np.array([scope.holds(case.id) for case in self.cases])
        if not held.any():
            return np.full(len(self._codes), -np.inf, np.float32)
        running = np.zeros(len(self._edges))
        np.cumsum(self._products(query) * self._weights, out=running[1:], dtype=np.float64)

        case_lengths = np.minimum(self._case_steps, steps)
        lengths, earliest = self._each(case_lengths), self._each(self._case_origins)
        latest = self._each(self._case_origins + self._case_steps - case_lengths)
        owned = self._edges[:-1] - self._each(case_lengths // 2)
        starts = np.minimum(np.maximum(owned + BLOCK_STEPS // 2, earliest), latest)
        sums = np.interp(starts + lengths, self._edges, running)
        sums -= np.interp(starts, self._edges, running)

        possible = (owned <= latest) & (owned + BLOCK_STEPS > earliest) & self._each(held)
        possible &= sieve.passes(self._middles)
        return np.where(possible, sums / lengths, -np.inf).astype(np.float32)

    def locate(self, blocks: NDArray[np.intp]) -> list[tuple[Described, int]]:
        """The case of each block, and the block's first step in it."""
        owners = self._first_blocks.searchsorted(blocks, side="right") - 1
        firsts = (blocks - self._first_blocks[owners]) * BLOCK_STEPS
        return [(self.cases[at], first) for at, first in zip(owners, firsts.tolist(), strict=True)]

    def _each(self, by_case: NDArray[Any]) -> NDArray[Any]:
        return np.repeat(by_case, self._case_blocks)

    def _products(self, query: Vectors) -> Vectors:
        products = np.empty(len(self._codes), np.float32)
        piece = np.empty((_CACHED_VALUES // len(query), len(query)), np.float32)
        for first in range(0, len(products), len(piece)):
            codes = self._codes[first : first + len(piece)]
            piece[: len(codes)] = codes
            np.dot(piece[: len(codes)], query, out=products[first : first + len(codes)])
        return products
