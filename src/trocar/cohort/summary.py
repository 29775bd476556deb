"""A cohort's figures, and where one case stands among them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median_low

from trocar.cohort.durations import CaseFigures, Spread, model_share_of, spreads_of, tool_spreads_of
from trocar.cohort.trends import Trends
from trocar.cohort.unusual import FEWEST_TO_JUDGE, Norms, Outlier

# A gap that takes this much more of a case than is usual means that its labels are unfinished.
_UNFINISHED_SHARE = 0.2


@dataclass(frozen=True, slots=True)
class Place:
    """One duration of a case, beside the other cases'."""

    phase: str | None  # None for the whole recording
    seconds: float | None  # None if the case lacks the phase
    model_share: float
    others: Spread | None  # None if they all lack it
    longer_than: int  # how many of them


@dataclass(frozen=True, slots=True)
class Standing:
    case: CaseFigures
    length: Place
    phases: tuple[Place, ...]
    findings: tuple[Outlier, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Cohort:
    cases: tuple[CaseFigures, ...]  # those that the figures rest on
    without_phases: tuple[str, ...]
    partly_labelled: tuple[str, ...]
    length: Spread | None  # None with no cases
    phases: tuple[Spread, ...]
    findings: tuple[Outlier, ...]
    model_share: float  # of all marked time
    notes: tuple[str, ...]  # what a reader must know to trust the figures, as sentences
    tools: tuple[Spread, ...] = ()
    trends: Trends | None = None  # if a grouping or an axis was asked for

    def to_rows(self) -> Iterator[dict[str, object]]:
        """A row for each phase of each case. Repeats of a phase are summed."""
        for case in self.cases:
            for phase, seconds in case.phases_s.items():
                share = case.model_share(phase)
                yield {"case": case.case, "phase": phase, "seconds": seconds, "model_share": share}

    def standing(self, case: CaseFigures) -> Standing:
        """The case may be one of the cohort or not. It is never counted among the others."""
        others = [other for other in self.cases if other.case != case.case]
        phases = dict.fromkeys([*(spread.phase for spread in self.phases), *case.phases_s])
        notes, findings = list(self.notes), []
        if not case.phases_s:
            notes.insert(0, "This case has no phases yet.")
        elif case.case in self.partly_labelled or (
            len(others) == len(self.cases) and _is_unfinished(case, _usual_gap_share(others))
        ):
            notes.insert(0, "This case is only partly labelled, so its phases may seem short.")
        elif len(self.cases) >= FEWEST_TO_JUDGE:
            findings = Norms(self.cases).findings(case)
        places = tuple(_place(case, phase, others) for phase in phases)
        return Standing(case, _place(case, None, others), places, tuple(findings), tuple(notes))


def summarise(cases: Iterable[CaseFigures], *, phase_order: Sequence[str] = ()) -> Cohort:
    """Cases with no phases, or with unfinished labels, are named and left out."""
    cases = list(cases)
    marked = [case for case in cases if case.phases_s]
    usual_gap_share = _usual_gap_share(marked)
    without = tuple(case.case for case in cases if not case.phases_s)
    partly = tuple(case.case for case in marked if _is_unfinished(case, usual_gap_share))
    counted = tuple(case for case in marked if not _is_unfinished(case, usual_gap_share))
    norms = Norms(counted) if len(counted) >= FEWEST_TO_JUDGE else None
    return Cohort(
        cases=counted,
        without_phases=without,
        partly_labelled=partly,
        length=Spread.of(counted, None),
        phases=spreads_of(counted, phase_order),
        tools=tool_spreads_of(counted),
        findings=tuple(found for case in counted if norms for found in norms.findings(case)),
        model_share=model_share_of(counted),
        notes=tuple(_notes(counted, without=len(without), partly=len(partly))),
    )


def count_of_cases(count: int) -> str:
    return f"{count:,} case{'s' * (count != 1)}"


def percent(share: float) -> str:
    """Never rounded to none or to all."""
    return f"{min(max(share, 0.01), 0.99) if 1e-9 < share < 1 - 1e-9 else share:.0%}"


def _place(case: CaseFigures, phase: str | None, others: Sequence[CaseFigures]) -> Place:
    seconds = case.seconds(phase)
    theirs_s = [their_s for other in others if (their_s := other.seconds(phase))]
    return Place(
        phase,
        seconds,
        model_share=case.model_share(phase) if phase else 0.0,
        others=Spread.of(others, phase),
        longer_than=sum(their_s < (seconds or 0) for their_s in theirs_s),
    )


def _usual_gap_share(cases: Sequence[CaseFigures]) -> float:
    return median_low([case.longest_gap_s / case.duration_s for case in cases] or [0.0])


def _is_unfinished(case: CaseFigures, usual_gap_share: float) -> bool:
    return case.longest_gap_s / case.duration_s > usual_gap_share + _UNFINISHED_SHARE


def _notes(counted: Sequence[CaseFigures], *, without: int, partly: int) -> Iterable[str]:
    if by_model := sum(any(case.model_s.values()) for case in counted):
        yield (
            f"A model, not a person, marked {percent(model_share_of(counted))} of the time, "
            f"in {by_model:,} of {count_of_cases(len(counted))}."
        )
    if 0 < len(counted) < FEWEST_TO_JUDGE:
        yield (
            f"With {count_of_cases(len(counted))} the figures are rough, and no case is called "
            f"unusual: that takes {FEWEST_TO_JUDGE}."
        )
    if _usual_gap_share(counted) > _UNFINISHED_SHARE:
        yield "Most of these cases have a long stretch with no phase, which counts towards none."
    if 0 < (with_tools := sum(bool(case.tools_s) for case in counted)) < len(counted):
        yield f"Tool time rests on the {count_of_cases(with_tools)} with tools marked."
    if without:
        yield f"Left out: {count_of_cases(without)} with no phases yet."
    if partly:
        yield f"Left out: {count_of_cases(partly)} with unfinished labels."
