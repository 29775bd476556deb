"""Spans of time with labels: the one type for annotations, predictions and hits.

Time is seconds from the first picture shown. Spans are half-open, and a gap is unlabelled.
"""

import math
import operator
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trocar.errors import UsageError

PHASE_TRACK = "phase"
UNLABELLED = -1


@dataclass(frozen=True, slots=True)
class Span:
    start_s: float
    end_s: float
    label: str = ""
    confidence: float | None = None
    source: str = "person"  # or "model"

    def __post_init__(self) -> None:
        if not 0 <= self.start_s < self.end_s < math.inf:
            raise UsageError(
                f"a span starts at 0 s or later and ends after it starts, "
                f"not from {self.start_s:g} s to {self.end_s:g} s"
            )

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s

    @property
    def middle_s(self) -> float:
        return (self.start_s + self.end_s) / 2


@dataclass(frozen=True, slots=True, init=False)
class Timeline:
    """Spans in order of time. They may leave gaps, and on some tracks they overlap."""

    spans: tuple[Span, ...]

    def __init__(self, spans: Iterable[Span] = ()) -> None:
        ordered = sorted(spans, key=lambda span: (span.start_s, span.end_s, span.label))
        object.__setattr__(self, "spans", tuple(ordered))

    @classmethod
    def from_samples(
        cls, times_s: ArrayLike, classes: ArrayLike, *, labels: Sequence[str], end_s: float
    ) -> Self:
        """Each sample's class, an index into `labels` or UNLABELLED, holds until the next one."""
        classes = np.asarray(classes)
        firsts = np.flatnonzero(np.diff(classes, prepend=UNLABELLED - 1))
        edges_s = [*np.asarray(times_s, dtype=float)[firsts].tolist(), end_s]
        return cls(
            Span(start_s, stop_s, labels[index])
            for (start_s, stop_s), index in zip(pairwise(edges_s), classes[firsts], strict=True)
            if index != UNLABELLED and stop_s > start_s
        )

    def __iter__(self) -> Iterator[Span]:
        return iter(self.spans)

    def __len__(self) -> int:
        return len(self.spans)

    @property
    def labels(self) -> tuple[str, ...]:
        """The distinct labels, in order of first appearance."""
        return tuple(dict.fromkeys(span.label for span in self))

    @property
    def end_s(self) -> float:
        return max((span.end_s for span in self), default=0.0)

    def label_at(self, time_s: float) -> str | None:
        """The label at a moment; of several, the one that started last."""
        covering = (span for span in reversed(self.spans) if span.start_s <= time_s < span.end_s)
        return next((span.label for span in covering), None)

    def sample(self, times_s: ArrayLike, *, labels: Sequence[str]) -> NDArray[np.int64]:
        """The index in `labels` of the label at each ascending time, or UNLABELLED."""
        times_s = np.asarray(times_s, dtype=float)
        indices = {label: index for index, label in enumerate(labels)}
        classes = np.full(len(times_s), UNLABELLED, dtype=np.int64)
        for span in self:
            if span.label in indices:
                first, stop = times_s.searchsorted((span.start_s, span.end_s))
                classes[first:stop] = indices[span.label]
        return classes

    def within(self, start_s: float, end_s: float) -> Self:
        """The parts of the spans that lie between two times."""
        return type(self)(
            span
            if start_s <= span.start_s and span.end_s <= end_s
            else replace(span, start_s=max(span.start_s, start_s), end_s=min(span.end_s, end_s))
            for span in self
            if span.start_s < end_s and start_s < span.end_s and start_s < end_s
        )

    def joined(self, *, touching: bool = True) -> Self:
        """Spans of one label made into one where they overlap or, unless told not to, touch."""
        spans: list[Span] = []
        latest: dict[str, int] = {}
        reaches = operator.le if touching else operator.lt
        for span in self:
            at = latest.get(span.label)
            if at is not None and reaches(span.start_s, spans[at].end_s):
                spans[at] = replace(spans[at], end_s=max(spans[at].end_s, span.end_s))
            else:
                latest[span.label] = len(spans)
                spans.append(span)
        return type(self)(spans)
