"""The compact codes of some cases, side by side in memory, and the scan over them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from trocar.retrieval.describing import BLOCK_STEPS, WIDTHS
from trocar.retrieval.scope import Scope, Sieve, places
from trocar.retrieval.steps import Vectors

RUN_WINDOWS = 64  # at most
_CACHED_VALUES = 256_000  # codes become floats in pieces that stay in a core's cache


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


@dataclass(slots=True)
class Run:
    """Windows of a case that begin at consecutive steps."""

    case: Described
    first: int
    stop: int


def width_for(steps: int) -> int:
    """The width in blocks that is most like a window of so many steps."""
    return min(WIDTHS, key=lambda width: abs(math.log(width * BLOCK_STEPS / steps)))


def slack_steps(steps: int) -> float:
    """How far the middle of a window may be from that of the blocks that stand for it."""
    return BLOCK_STEPS + abs(width_for(steps) * BLOCK_STEPS - steps) / 2


class Shelf:
    """Cases in order of id. Some blocks in a row stand for the windows that share their middle."""

    def __init__(self, cases: Sequence[Described], *, step_s: float) -> None:
        self.cases = cases
        self._codes = np.concatenate([case.read("codes") for case in cases])
        self._scales = np.concatenate([case.read("code_scales") for case in cases])
        self._norms = np.concatenate([case.read("code_norms") for case in cases], axis=1)
        case_steps = np.array([case.steps for case in cases])
        self._case_blocks = -(-case_steps // BLOCK_STEPS)
        self._case_stops = np.cumsum(self._case_blocks)
        self._case_firsts = self._case_stops - self._case_blocks
        firsts = (np.arange(len(self._codes)) - self._each(self._case_firsts)) * BLOCK_STEPS
        case_ids = np.array([case.id for case in cases])
        self._starts = places(self._each(case_ids), firsts * step_s)
        self._case_lengths_s, self._block_s = case_steps * step_s, BLOCK_STEPS * step_s

    def estimate(self, query: Vectors, *, steps: int, scope: Scope, sieve: Sieve) -> Vectors:
        """For each block, about what its windows of `steps` score; -inf if none can be a hit."""
        held = np.array([scope.holds(case.id) for case in self.cases])
        count, width = len(self._codes), width_for(steps)
        if not held.any():
            return np.full(count, -np.inf, np.float32)
        running = np.zeros(count + width)
        running[1 : count + 1] = self._products(query) * self._scales
        np.cumsum(running, out=running)
        sums = running[width:] - running[:count]
        # A case of fewer blocks than the width is one window, which stops where the case does.
        short = self._case_blocks < width
        firsts = self._case_firsts[short]
        sums[firsts] = running[self._case_stops[short]] - running[firsts]

        windows = np.maximum(self._case_blocks - width + 1, 1) * held
        possible = np.arange(count) < self._each(self._case_firsts + windows)
        halves_s = np.minimum(self._case_lengths_s, width * self._block_s) / 2
        possible &= sieve.passes(self._starts + self._each(halves_s))
        scores: Vectors = sums.astype(np.float32) / self._norms[WIDTHS.index(width)]
        scores[~possible] = -np.inf
        return scores

    def runs(self, blocks: NDArray[np.intp], *, steps: int) -> list[Run]:
        """The windows that some blocks stand for. Runs that would read the same rows are joined."""
        width = width_for(steps)
        owners = self._case_stops.searchsorted(blocks, side="right")
        own_blocks = (blocks - self._case_firsts[owners]).tolist()
        runs: list[Run] = []
        for owner, block in zip(owners.tolist(), own_blocks, strict=True):
            case = self.cases[owner]
            windows = max(case.steps - steps, 0) + 1
            first = block * BLOCK_STEPS + ((width - 1) * BLOCK_STEPS - steps) // 2
            is_last = (block + width) * BLOCK_STEPS >= case.steps
            stop = windows if is_last else min(max(first + BLOCK_STEPS, 1), windows)
            first = min(max(first, 0), windows - 1) if block else 0
            if runs and runs[-1].case is case and first <= runs[-1].stop + min(steps, RUN_WINDOWS):
                runs[-1].stop = stop
            else:
                runs.append(Run(case, first, stop))
        return [
            Run(run.case, first, min(first + RUN_WINDOWS, run.stop))
            for run in runs
            for first in range(run.first, run.stop, RUN_WINDOWS)
        ]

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
