"""Phase durations of one case, and their quartiles over many."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from trocar.timeline import Timeline

# A model's return to a phase for less of the case than this is taken for flicker.
_FLICKER_SHARE = 0.01


@dataclass(frozen=True, slots=True)
class CaseFigures:
    case: str
    duration_s: float  # of the recording
    phases_s: dict[str, float]  # repeats are summed; a phase that never occurs is absent
    model_s: dict[str, float]  # the part of each that a model marked
    order: tuple[str, ...]
    longest_gap_s: float

    @classmethod
    def of(cls, case: str, timeline: Timeline, *, duration_s: float) -> Self:
        phases_s: dict[str, float] = {}
        model_s: dict[str, float] = {}
        longest_s: dict[str, float] = {}
        reached_s = longest_gap_s = 0.0
        for span in timeline:
            label, span_s = span.label, span.duration_s
            phases_s[label] = phases_s.get(label, 0.0) + span_s
            model_s[label] = model_s.get(label, 0.0) + span_s * (span.source == "model")
            longest_s[label] = max(longest_s.get(label, 0.0), span_s)
            longest_gap_s, reached_s = max(longest_gap_s, span.start_s - reached_s), span.end_s
        order: list[str] = []
        for span in timeline:
            brief_s = min(_FLICKER_SHARE * duration_s, longest_s[span.label])
            is_flicker = span.source == "model" and span.duration_s < brief_s
            if not is_flicker and order[-1:] != [span.label]:
                order.append(span.label)
        longest_gap_s = max(longest_gap_s, duration_s - reached_s)
        return cls(case, duration_s, phases_s, model_s, tuple(order), longest_gap_s)

    def seconds(self, phase: str | None) -> float | None:
        """The length of a phase, if the case has it; with None, of the whole recording."""
        return self.duration_s if phase is None else self.phases_s.get(phase)

    def model_share(self, phase: str | None = None) -> float:
        """How much of a phase, or of all marked time, a model marked rather than a person."""
        return model_share_of([self], phase)


@dataclass(frozen=True, slots=True)
class Spread:
    """The quartiles and range of one duration, over the cases that have it."""

    phase: str | None  # None for the whole recording
    cases: int
    shortest_s: float
    lower_quartile_s: float
    median_s: float
    upper_quartile_s: float
    longest_s: float
    model_share: float

    @classmethod
    def of(cls, cases: Sequence[CaseFigures], phase: str | None) -> Self | None:
        having = cases if phase is None else [case for case in cases if phase in case.phases_s]
        if not having:
            return None
        seconds = np.array([case.seconds(phase) for case in having])
        shortest, lower, median, upper, longest = np.percentile(seconds, range(0, 101, 25)).tolist()
        share = 0.0 if phase is None else model_share_of(having, phase)
        return cls(phase, len(having), shortest, lower, median, upper, longest, share)


def model_share_of(cases: Sequence[CaseFigures], phase: str | None = None) -> float:
    if phase is None:
        marked_s = sum(sum(case.phases_s.values()) for case in cases)
        model_s = sum(sum(case.model_s.values()) for case in cases)
    else:
        marked_s = sum(case.phases_s.get(phase, 0.0) for case in cases)
        model_s = sum(case.model_s.get(phase, 0.0) for case in cases)
    return model_s / marked_s if marked_s else 0.0
