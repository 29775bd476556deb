"""Search filters: the cases and time intervals in which hits may lie."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trocar.index.steps import Counts
from trocar.training.arrays import Times

_CASE_SPACING_S = 2.0**22  # 48 days: no case, however widened, reaches the next


def places(case_ids: ArrayLike, times_s: ArrayLike) -> Times:
    """Positions on one axis that lays all cases end to end, so that filters need no loop."""
    return np.asarray(case_ids, np.float64) * _CASE_SPACING_S + np.asarray(times_s, np.float64)


class Stretches:
    """A set of half-open time intervals in any cases, merged where they touch."""

    def __init__(self, bounds: ArrayLike = ()) -> None:
        pairs = np.asarray(bounds, np.float64).reshape(-1, 2)
        pairs = pairs[pairs[:, 0] < pairs[:, 1]]
        starts, ends = pairs[pairs[:, 0].argsort(kind="stable")].T
        ends = np.maximum.accumulate(ends)
        apart = np.ones(len(starts) + 1, bool)
        apart[1:-1] = starts[1:] > ends[:-1]
        self._pairs = np.stack([starts[apart[:-1]], ends[apart[1:]]], axis=1)

    @classmethod
    def of(cls, spans: Iterable[tuple[int, float, float]]) -> Self:
        """From each stretch's case id, start and end."""
        table = np.array(list(spans), np.float64).reshape(-1, 3)
        return cls(places(table[:, :1], table[:, 1:]))

    @classmethod
    def union(cls, parts: Iterable[Self]) -> Self:
        return cls(np.concatenate([part._pairs for part in parts]))

    def widened(self, margin_s: float) -> Self:
        return type(self)(self._pairs + np.array([-margin_s, margin_s]))

    def gap_at(self, place: float) -> tuple[float, float] | None:
        """The bounds of the gap between stretches in which a place lies, if it is in none."""
        bounds = np.concatenate([[-np.inf], self._pairs.ravel(), [np.inf]])
        after = int(bounds.searchsorted(place, side="right"))
        return (float(bounds[after - 1]), float(bounds[after])) if after % 2 else None

    def bounds_in(self, first_id: int, last_id: int) -> Times:
        """The start and the end, in turn, of each stretch of some neighbouring cases."""
        first, stop = self._pairs[:, 0].searchsorted(places([first_id - 0.5, last_id + 0.5], 0))
        return self._pairs[first:stop].ravel()


@dataclass(frozen=True)
class Scope:
    """A search's filter."""

    case_ids: frozenset[int] | None = None  # None is every case
    wanted: tuple[Stretches, ...] = ()  # the middle of a hit lies in each of these
    barred: Stretches = field(default_factory=Stretches)  # no part of a hit lies in these

    def holds(self, case_id: int) -> bool:
        return self.case_ids is None or case_id in self.case_ids

    def trim(self, case_id: int, start_s: float, end_s: float) -> tuple[float, float] | None:
        """A moment shortened to avoid barred intervals, or None if its middle is filtered out."""
        origin, middle = places(case_id, [0, (start_s + end_s) / 2]).tolist()
        if not self.holds(case_id) or (gap := self.barred.gap_at(middle)) is None:
            return None
        start_s, end_s = max(start_s, gap[0] - origin), min(end_s, gap[1] - origin)
        middle = origin + (start_s + end_s) / 2
        is_wanted = all(stretches.gap_at(middle) is None for stretches in self.wanted)
        return (start_s, end_s) if is_wanted else None


class WindowFilter:
    """A scope applied to windows of one length, whose middles are known to within `slack_s`."""

    def __init__(self, scope: Scope, *, length_s: float, slack_s: float = 0) -> None:
        self._wanted = [stretches.widened(slack_s) for stretches in scope.wanted]
        # A millisecond less, so that a hit may begin exactly where a barred stretch ends.
        self._barred = scope.barred.widened(length_s / 2 - slack_s - 1e-3)

    def passes(
        self, count: int, before: Callable[[Times], Counts], *, case_ids: Counts
    ) -> NDArray[np.bool_]:
        """A mask over `count` windows, sorted by place, of the ascending `case_ids`.

        `before(places)` gives the number of windows whose middle lies before each place.
        """

        def covered(stretches: Stretches) -> NDArray[np.bool_]:
            return between(before(stretches.bounds_in(case_ids[0], case_ids[-1])), count)

        passing = ~covered(self._barred)
        for stretches in self._wanted:
            passing &= covered(stretches)
        return passing


def between(edges: Counts, count: int) -> NDArray[np.bool_]:
    """A mask of length `count`, true from edges[0] to edges[1], edges[2] to edges[3], ..."""
    padded = np.concatenate([[0], edges, [count]])
    return np.repeat(np.arange(len(edges) + 1) % 2 == 1, padded[1:] - padded[:-1])
