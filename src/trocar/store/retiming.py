"""Where the moments of a case lie in a longer case that holds all its parts."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Self

from trocar.timeline import Timeline


@dataclass(frozen=True, slots=True)
class Retiming:
    """From each of `starts_s` on, moments move by the matching one of `shifts_s`."""

    starts_s: Sequence[float] = (0.0,)
    shifts_s: Sequence[float] = (0.0,)

    @classmethod
    def of_parts(
        cls, positions: Sequence[int], durations_s: Sequence[float], *, own_s: Sequence[float] = ()
    ) -> Self:
        """`positions` are those of the shorter case's parts among the longer one's.

        `own_s` are their lengths in the shorter case, should one have grown since.
        """
        own_s = own_s or [durations_s[position] for position in positions]
        new_starts_s = list(accumulate(durations_s, initial=0.0))
        starts_s: list[float] = []
        shifts_s: list[float] = []
        start_s = 0.0
        for position, duration_s in zip(positions, own_s, strict=True):
            shift_s = round(new_starts_s[position] - start_s, 6)
            if shifts_s[-1:] != [shift_s]:
                starts_s.append(round(start_s, 6))
                shifts_s.append(shift_s)
            start_s += duration_s
        return cls(starts_s, shifts_s)

    def start(self, time_s: float) -> float:
        return _moved(time_s, self.shifts_s[bisect_right(self.starts_s, time_s) - 1])

    def end(self, time_s: float) -> float:
        """An end that falls on a join stays with the part before."""
        return _moved(time_s, self.shifts_s[bisect_left(self.starts_s, time_s) - 1])

    def timeline(self, timeline: Timeline) -> Timeline:
        """A span is cut in two where a part has been put inside it."""
        return Timeline(
            replace(span, start_s=self.start(span.start_s), end_s=self.end(span.end_s))
            for start_s, end_s in pairwise([*self.starts_s, timeline.end_s])
            for span in timeline.within(start_s, end_s)
        )


def _moved(time_s: float, shift_s: float) -> float:
    return round(time_s + shift_s, 6) if shift_s else time_s
