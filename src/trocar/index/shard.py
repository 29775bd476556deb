"""A shard of the index: the int8 codes of some cases in one matrix, and the scan over it."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache, partial
from importlib.resources import files
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from trocar.encoder.runtime import load_onnx
from trocar.index.codes import BLOCK_STEPS, WIDTHS
from trocar.index.scope import Scope, WindowFilter, between, places
from trocar.index.steps import Counts, Vectors, sliding_sums
from trocar.training import Arrays
from trocar.training.arrays import Times

# The quick integer product takes an unsigned query, and overflows on AVX2 past 7 bits.
_QUERY_ZERO = 64


class Described(Protocol):
    """A case with the arrays of `codes.py`."""

    @property
    def id(self) -> int: ...
    @property
    def duration_s(self) -> float: ...
    @property
    def steps(self) -> int: ...

    def read(self, name: str, rows: Iterable[tuple[int, int]] | None = None) -> NDArray[Any]:
        """One array, or its rows from each first to each stop, end to end."""


class CodedQuery(NamedTuple):
    """A query vector quantised to 7 bits."""

    code: NDArray[np.uint8]
    scale: Vectors

    @classmethod
    def of(cls, query: Vectors) -> Self:
        scale = np.maximum(np.abs(query).max(keepdims=True), 1e-12) / (_QUERY_ZERO - 1)
        return cls(
            (np.rint(query[None] / scale) + _QUERY_ZERO).astype(np.uint8), scale.astype(np.float32)
        )


class Runs(NamedTuple):
    """Runs of candidate windows: in each case, those that start from `firsts` up to `stops`."""

    cases: NDArray[np.object_]
    firsts: Counts
    stops: Counts


def gather_codes(cases: Sequence[Described]) -> Arrays:
    """A shard's arrays. The codes are (dimension, block), which is the quickest to scan."""
    own = [case.read("codes").T for case in cases]
    codes = np.empty((len(own[0]), sum(each.shape[1] for each in own)), np.int8)
    return {
        "codes": np.concatenate(own, axis=1, out=codes),
        "zero_products": codes.sum(axis=0, dtype=np.int32) * _QUERY_ZERO,
        "scales": np.concatenate([case.read("code_scales") for case in cases]),
        "norms": np.concatenate([case.read("code_norms") for case in cases], axis=1),
    }


@lru_cache
def width_for(steps: int) -> int:
    """The width in blocks that is most like a window of so many steps."""
    return min(WIDTHS, key=lambda width: abs(math.log(width * BLOCK_STEPS / steps)))


def slack_steps(steps: int) -> float:
    """How far the middle of a window may be from that of the blocks that stand for it."""
    return BLOCK_STEPS + abs(width_for(steps) * BLOCK_STEPS - steps) / 2


class Shard:
    """The codes of some cases, in order of id.

    The score of a few consecutive blocks approximates that of the windows with the same middle.
    """

    def __init__(self, cases: Sequence[Described], arrays: Arrays, *, step_s: float) -> None:
        self.cases = np.fromiter(cases, object, len(cases))
        self._codes, self._zero_products = arrays["codes"], arrays["zero_products"]
        self._scales, self._norms = arrays["scales"], arrays["norms"]
        self._step_s = step_s
        self._case_ids = np.array([case.id for case in cases])
        self._case_steps = np.array([case.steps for case in cases])
        self._case_blocks = -(-self._case_steps // BLOCK_STEPS)
        self._case_stops = np.cumsum(self._case_blocks)
        self._case_firsts = self._case_stops - self._case_blocks

    def products(self, query: CodedQuery) -> Vectors:
        """The query's dot product with each block. Threads may scan several shards at once."""
        (products,) = _product_graph()(*query, self._codes, self._zero_products, self._scales)
        return products.ravel()

    def estimate(
        self, products: Vectors, *, steps: int, scope: Scope, window_filter: WindowFilter
    ) -> Vectors:
        """The approximate score of each block's windows of `steps`; -inf if filtered out."""
        width = width_for(steps)
        scores = sliding_sums(np.concatenate([products, np.zeros(width - 1, np.float32)]), width)
        # A case of fewer blocks than the width is one window, which stops where the case does.
        if (short := self._case_blocks < width).any():
            scores[self._case_firsts[short]] = np.add.reduceat(products, self._case_firsts)[short]
        scores /= self._norms[WIDTHS.index(width)]

        held = [scope.holds(case_id) for case_id in self._case_ids.tolist()]
        windows = np.maximum(self._case_blocks - width + 1, 1) * held
        edges = np.stack([self._case_firsts, self._case_firsts + windows], axis=1).ravel()
        halves_s = np.minimum(self._case_steps, width * BLOCK_STEPS) * self._step_s / 2
        before = partial(self._blocks_before, middles=places(self._case_ids, halves_s))
        passing = window_filter.passes(len(scores), before, case_ids=self._case_ids)
        scores[~(passing & between(edges, len(scores)))] = -np.inf
        return scores

    def runs(self, blocks: Counts, *, steps: int) -> Runs:
        """The windows that these blocks approximate, in runs merged where their rows overlap."""
        width = width_for(steps)
        owners = self._case_stops.searchsorted(blocks, side="right")
        own_blocks, case_steps = blocks - self._case_firsts[owners], self._case_steps[owners]
        windows = np.maximum(case_steps - steps, 0) + 1
        firsts = own_blocks * BLOCK_STEPS + ((width - 1) * BLOCK_STEPS - steps) // 2
        is_last = (own_blocks + width) * BLOCK_STEPS >= case_steps
        stops = np.where(is_last, windows, np.minimum(np.maximum(firsts + BLOCK_STEPS, 1), windows))
        firsts = np.where(own_blocks, np.minimum(np.maximum(firsts, 0), windows - 1), 0)
        apart = np.ones(len(blocks) + 1, bool)
        apart[1:-1] = (owners[1:] != owners[:-1]) | (firsts[1:] > stops[:-1] + steps)
        return Runs(self.cases[owners[apart[:-1]]], firsts[apart[:-1]], stops[apart[1:]])

    def _blocks_before(self, bounds: Times, *, middles: Times) -> Counts:
        """How many blocks have their middle before each place, given that of each case's first."""
        owners = np.maximum(middles.searchsorted(bounds, side="right") - 1, 0)
        own = np.ceil((bounds - middles[owners]) / (BLOCK_STEPS * self._step_s))
        own = np.minimum(np.maximum(own, 0), self._case_blocks[owners])
        before: Counts = self._case_firsts[owners] + own.astype(np.intp)
        return before


@cache
def _product_graph() -> Callable[..., list[NDArray[Any]]]:
    """A MatMulInteger and its scaling; the tests hold its source. NumPy takes six times as long."""
    return load_onnx(files(__package__).joinpath("products.onnx").read_bytes())
