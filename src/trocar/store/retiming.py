"""A mapping of times from one case to another that has some of the same parts."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from trocar.timeline import Span, Timeline
from trocar.video.reading import AS_STORED, Edges, Reading, starts_of


class Shift(NamedTuple):
    """A stretch, from `start_s` up to `end_s`, that moves by `by_s`."""

    start_s: float
    end_s: float
    by_s: float
    readings: tuple[Reading, Reading] | None = None
    """The old and the new, if things lie elsewhere in the picture."""


@dataclass(frozen=True, slots=True)
class Retiming:
    """A piecewise shift of times. A time that no shift covers is not in the other case."""

    shifts: Sequence[Shift] = (Shift(0.0, math.inf, 0.0),)
    limit_s: float = math.inf
    """The other case's duration."""

    @classmethod
    def between(
        cls,
        old_s: Sequence[float],
        new_s: Sequence[float],
        places: Mapping[int, int],
        *,
        old_readings: Sequence[Reading] = (),
        new_readings: Sequence[Reading] = (),
    ) -> Self:
        """From the durations and readings of both cases' parts, and each old one's new position."""
        olds = old_readings or [AS_STORED] * len(old_s)
        news = new_readings or [AS_STORED] * len(new_s)
        old_starts_s = starts_of(old_s, [one.lead_s for one in olds])
        new_starts_s = starts_of(new_s, [one.lead_s for one in news])
        ends_s = (start_s + length_s for start_s, length_s in zip(old_starts_s, old_s, strict=True))
        old_edges_s = [0.0, *(round(end_s, 6) for end_s in ends_s)]
        old_edges_s[-1] = math.inf
        shifts: list[Shift] = []
        for old, new in sorted(places.items()):
            start_s, end_s = old_edges_s[old : old + 2]
            by_s = round(new_starts_s[new] + olds[old].delay_s(news[new]) - old_starts_s[old], 6)
            readings = None if olds[old].places_alike(news[new]) else (olds[old], news[new])
            if shifts and shifts[-1][1:] == (start_s, by_s, readings):
                start_s = shifts.pop().start_s
            shifts.append(Shift(start_s, end_s, by_s, readings))
        return cls(shifts, round(new_starts_s[-1] + new_s[-1], 6))

    @classmethod
    def of_parts(
        cls,
        positions: Sequence[int],
        durations_s: Sequence[float],
        *,
        own_s: Sequence[float] = (),
        own_readings: Sequence[Reading] = (),
        readings: Sequence[Reading] = (),
    ) -> Self:
        """`positions` are those of the shorter case's parts among the longer one's.

        `own_s` are their lengths in the shorter case, should one have grown since.
        """
        own_s = own_s or [durations_s[position] for position in positions]
        places = dict(enumerate(positions))
        return cls.between(
            own_s, durations_s, places, old_readings=own_readings, new_readings=readings
        )

    @property
    def moves_nothing(self) -> bool:
        """In time, that is."""
        return (
            bool(self.shifts)
            and self.shifts[-1].end_s == math.inf
            and all(
                one.by_s == 0 and one.start_s == before.end_s
                for before, one in zip([Shift(0, 0, 0), *self.shifts], self.shifts, strict=False)
            )
        )

    def holds(self, time_s: float) -> bool:
        """Whether the other case has this moment."""
        return any(shift.start_s <= time_s < shift.end_s for shift in self.shifts)

    def start(self, time_s: float) -> float:
        """The new time of a moment that it `holds`."""
        return self._moved(time_s, next(one for one in self.shifts if time_s < one.end_s))

    def stretches(self, start_s: float, end_s: float) -> list[tuple[float, float]]:
        """The same pictures in the other case: none, one stretch or several."""
        return [(one.start_s, one.end_s) for one in self.timeline(Timeline([Span(start_s, end_s)]))]

    def rectangles(
        self, edges: Edges, start_s: float, end_s: float
    ) -> Iterator[tuple[Edges, float, float]]:
        """What covers, in the other case, the same part of the same pictures."""
        for shift in self.shifts:
            old, new = shift.readings or (AS_STORED, AS_STORED)
            for stretch in replace(self, shifts=[shift]).stretches(start_s, end_s):
                yield from ((moved, *stretch) for moved in old.carried(edges, new))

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
