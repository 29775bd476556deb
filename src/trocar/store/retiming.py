"""A mapping of times from one case to another that has some of the same parts."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple, Self

from trocar.timeline import Span, Timeline


class Shift(NamedTuple):
    """A stretch, from `start_s` up to `end_s`, that moves by `by_s`."""

    start_s: float
    end_s: float
    by_s: float


@dataclass(frozen=True, slots=True)
class Retiming:
    """A piecewise shift of times. A time that no shift covers is not in the other case."""

    shifts: Sequence[Shift] = (Shift(0.0, math.inf, 0.0),)
    limit_s: float = math.inf
    """The other case's duration."""

    @classmethod
    def between(
        cls, old_s: Sequence[float], new_s: Sequence[float], places: Mapping[int, int]
    ) -> Self:
        """From the durations of both cases' parts, and the new position of each old one."""
        old_edges_s = [*(round(edge, 6) for edge in accumulate(old_s[:-1], initial=0.0)), math.inf]
        new_edges_s = list(accumulate(new_s, initial=0.0))
        shifts: list[Shift] = []
        for old, new in sorted(places.items()):
            start_s, end_s = old_edges_s[old : old + 2]
            by_s = round(new_edges_s[new] - sum(old_s[:old]), 6)
            if shifts and (shifts[-1].end_s, shifts[-1].by_s) == (start_s, by_s):
                start_s = shifts.pop().start_s
            shifts.append(Shift(start_s, end_s, by_s))
        return cls(shifts, round(new_edges_s[-1], 6))

    @classmethod
    def of_parts(
        cls, positions: Sequence[int], durations_s: Sequence[float], *, own_s: Sequence[float] = ()
    ) -> Self:
        """`positions` are those of the shorter case's parts among the longer one's.

        `own_s` are their lengths in the shorter case, should one have grown since.
        """
        own_s = own_s or [durations_s[position] for position in positions]
        return cls.between(own_s, durations_s, dict(enumerate(positions)))

    @property
    def moves_nothing(self) -> bool:
        return list(self.shifts) == [Shift(0.0, math.inf, 0.0)]

    def holds(self, time_s: float) -> bool:
        """Whether the other case has this moment."""
        return any(shift.start_s <= time_s < shift.end_s for shift in self.shifts)

    def start(self, time_s: float) -> float:
        """The new time of a moment that it `holds`."""
        return self._moved(time_s, next(one for one in self.shifts if time_s < one.end_s))

    def stretches(self, start_s: float, end_s: float) -> list[tuple[float, float]]:
        """The same pictures in the other case: none, one stretch or several."""
        return [(one.start_s, one.end_s) for one in self.timeline(Timeline([Span(start_s, end_s)]))]

    def timeline(self, timeline: Timeline) -> Timeline:
        """A span is cut where its pictures no longer follow each other."""
        return Timeline(
            replace(span, start_s=start_s, end_s=end_s)
            for shift in self.shifts
            for span in timeline.within(shift.start_s, shift.end_s)
            if (start_s := self._moved(span.start_s, shift))
            < (end_s := self._moved(span.end_s, shift))
        )

    def _moved(self, time_s: float, shift: Shift) -> float:
        moved_s = max(round(time_s + shift.by_s, 6), 0.0) if shift.by_s else time_s
        return min(moved_s, self.limit_s)
