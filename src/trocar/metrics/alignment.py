"""A true and a predicted timeline on one axis, from which unlabelled time is cut out.

Scores are sums of durations rather than counts of frames, so no sampling rate enters them.
Whole milliseconds keep those sums exact.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from trocar.timeline import UNLABELLED, Timeline

Integers = NDArray[np.int64]


@dataclass(frozen=True, slots=True)
class Segments:
    """Stretches of one class each, in order of time."""

    starts_ms: Integers
    ends_ms: Integers
    classes: Integers

    @classmethod
    def of_pieces(cls, edges_ms: Integers, classes: Integers) -> Self:
        firsts = np.flatnonzero(np.diff(classes, prepend=UNLABELLED - 1))
        return cls(edges_ms[firsts], edges_ms[np.append(firsts[1:], -1)], classes[firsts])

    def __len__(self) -> int:
        return len(self.classes)

    def index_at(self, times_ms: Integers) -> Integers:
        return self.starts_ms.searchsorted(times_ms, side="right") - 1

    def class_at(self, times_ms: Integers) -> Integers:
        return self.classes[self.index_at(times_ms)]

    def without(self, classes: Sequence[int]) -> Self:
        kept = ~np.isin(self.classes, classes)
        return type(self)(self.starts_ms[kept], self.ends_ms[kept], self.classes[kept])


def align(truth: Timeline, predicted: Timeline, labels: Sequence[str]) -> tuple[Segments, Segments]:
    """Both timelines as segments that tile the time which `truth` labels."""
    edges_ms, middles_s = _cuts(truth, predicted)
    true_classes = truth.sample(middles_s, labels=labels)
    labelled = true_classes != UNLABELLED
    edges_ms = np.append(0, np.diff(edges_ms)[labelled].cumsum())
    return (
        Segments.of_pieces(edges_ms, true_classes[labelled]),
        Segments.of_pieces(edges_ms, predicted.sample(middles_s[labelled], labels=labels)),
    )


def agreement(first: Timeline, second: Timeline) -> float:
    """Of the time that either of two people labelled, the percentage that both labelled alike."""
    labels = list({*first.labels, *second.labels})
    edges_ms, middles_s = _cuts(first, second)
    firsts, seconds = (timeline.sample(middles_s, labels=labels) for timeline in (first, second))
    labelled_ms = np.diff(edges_ms) * ((firsts != UNLABELLED) | (seconds != UNLABELLED))
    if not labelled_ms.any():
        return math.nan
    return float(100 * labelled_ms[firsts == seconds].sum() / labelled_ms.sum())


def _cuts(first: Timeline, second: Timeline) -> tuple[Integers, NDArray[np.float64]]:
    """Every time at which either timeline changes, and the middles between those times."""
    times_s = [time_s for span in (*first, *second) for time_s in (span.start_s, span.end_s)]
    edges_ms = np.unique(np.rint(np.multiply(times_s, 1000)).astype(np.int64))
    return edges_ms, (edges_ms[:-1] + edges_ms[1:]) / 2000
