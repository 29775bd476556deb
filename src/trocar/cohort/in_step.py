"""The mapping of times that keeps two cases in the same phase."""

from dataclasses import dataclass, replace
from heapq import nlargest

import numpy as np

from trocar.timeline import Span, Timeline

# Pairing takes time in proportion to the product of the two counts.
_MOST_VISITS = 1000


@dataclass(frozen=True, slots=True)
class InStep:
    """A piecewise linear mapping between the times of two cases.

    Both lists run from 0 to their case's end and never fall. While one case goes through a phase
    that the other lacks, the other's time stands still.
    """

    first_s: tuple[float, ...]
    second_s: tuple[float, ...]
    shared: tuple[tuple[Span, Span], ...]  # the visits to a phase that were paired

    def to_second(self, time_s: float) -> float:
        return float(np.interp(time_s, self.first_s, self.second_s))


def in_step(first: Timeline, second: Timeline, *, durations_s: tuple[float, float]) -> InStep:
    """Pair visits to the same phase, in order, so that the most of both cases is paired."""
    first_end_s, second_end_s = durations_s
    shared = _pair(_visits(first.within(0, first_end_s)), _visits(second.within(0, second_end_s)))
    knots = [(0.0, 0.0)]
    for one, other in shared:
        knots += [(one.start_s, other.start_s), (one.end_s, other.end_s)]
    first_s, second_s = zip(*dict.fromkeys([*knots, durations_s]), strict=True)
    return InStep(first_s, second_s, tuple(shared))


def _visits(timeline: Timeline) -> list[Span]:
    """A phase that resumes after a gap, or passes from a person to the model, is one visit."""
    visits: list[Span] = []
    for span in timeline:
        if visits and visits[-1].label == span.label:
            visits[-1] = replace(visits[-1], end_s=span.end_s)
        else:
            visits.append(span)
    return list(Timeline(nlargest(_MOST_VISITS, visits, key=lambda visit: visit.duration_s)))


def _pair(first: list[Span], second: list[Span]) -> list[tuple[Span, Span]]:
    """The heaviest common subsequence. The geometric mean favours visits of like length."""
    labels = np.array([visit.label for visit in second], dtype=object)
    lengths_s = np.array([visit.duration_s for visit in second])
    best = np.zeros((len(first) + 1, len(second) + 1))
    for row, visit in enumerate(first):
        gains = np.sqrt(lengths_s * visit.duration_s) * (labels == visit.label)
        paired_or_skipped = np.maximum(best[row, :-1] + gains, best[row, 1:])
        best[row + 1, 1:] = np.maximum.accumulate(paired_or_skipped)
    pairs = []
    row, column = len(first), len(second)
    while row and column:
        if best[row, column] == best[row, column - 1]:
            column -= 1
        elif best[row, column] == best[row - 1, column]:
            row -= 1
        else:
            row, column = row - 1, column - 1
            pairs.append((first[row], second[column]))
    return pairs[::-1]
