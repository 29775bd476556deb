"""Phase durations of one case, and their quartiles over many."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from trocar.labels.words import natural_key
from trocar.privacy.stretches import joined_by_source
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
    tools_s: dict[str, float] = field(default_factory=dict)  # how long each tool is in view
    tools_model_s: dict[str, float] = field(default_factory=dict)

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

    def with_tools(self, tools: Timeline) -> Self:
        timed = self.of(self.case, joined_by_source(tools), duration_s=self.duration_s)
        return replace(self, tools_s=timed.phases_s, tools_model_s=timed.model_s)

    def of_tools(self) -> Self:
        """The same case with its tools in the place of its phases, to be counted as those are."""
        return replace(self, phases_s=self.tools_s, model_s=self.tools_model_s)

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


def spreads_of(cases: Sequence[CaseFigures], order: Iterable[str] = ()) -> tuple[Spread, ...]:
    """One for each phase that the cases have: those of `order` first."""
    phases = dict.fromkeys([*order, *(phase for case in cases for phase in case.phases_s)])
    return tuple(spread for phase in phases if (spread := Spread.of(cases, phase)))


def tool_spreads_of(cases: Sequence[CaseFigures]) -> tuple[Spread, ...]:
    """One for each tool, by name. Its `phase` is the tool's name."""
    having = [case.of_tools() for case in cases if case.tools_s]
    tools = {tool for case in having for tool in case.phases_s}
    return spreads_of(having, sorted(tools, key=natural_key))


def model_share_of(cases: Sequence[CaseFigures], phase: str | None = None) -> float:
    if phase is None:
        marked_s = sum(sum(case.phases_s.values()) for case in cases)
        model_s = sum(sum(case.model_s.values()) for case in cases)
    else:
        marked_s = sum(case.phases_s.get(phase, 0.0) for case in cases)
        model_s = sum(case.model_s.get(phase, 0.0) for case in cases)
    return model_s / marked_s if marked_s else 0.0
