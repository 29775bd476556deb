"""A cohort report as data, for the HTML page, CSV and JSON."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import date
from functools import cached_property
from itertools import chain

from trocar.cohort.durations import CaseFigures, Spread
from trocar.cohort.summary import Cohort, Standing
from trocar.cohort.unusual import Outlier
from trocar.timeline import Timeline

WHOLE = "Whole recording"
GENERATOR = "Trocar report"
CASE_COLUMNS = ("case", "phase", "seconds", "model_share", "unusual")
_OF_THE_COHORT = ("shortest_s", "lower_quartile_s", "median_s", "upper_quartile_s", "longest_s")


@dataclass(frozen=True)
class Report:
    """The contents of a report. Cases appear by alias alone."""

    title: str
    made_on: date
    cohort: Cohort
    standings: tuple[Standing, ...]  # of the cases singled out
    timelines: Mapping[str, Timeline]
    colour_order: Sequence[str]  # the library's, so that colours agree with the web app

    @cached_property
    def findings_by_case(self) -> dict[str, list[Outlier]]:
        found = defaultdict(list)
        for finding in self.cohort.findings:
            found[finding.case].append(finding)
        return dict(found)

    def to_dict(self) -> dict[str, object]:
        return {
            "title": self.title,
            "made_on": self.made_on.isoformat(),
            **asdict(self.cohort),
            "standings": [asdict(standing) for standing in self.standings],
        }

    def rows(self) -> Iterator[list[object]]:
        """A header, then each case's phases and tools with the cohort's figures beside them.

        A case that was singled out has its rows, and is marked, even if the cohort lacks it.
        """
        cases = {one.case: one for one in (*self.cohort.cases, *(s.case for s in self.standings))}
        further = self._further_cells()
        header = [*CASE_COLUMNS, *(f"cohort_{name}" for name in ("cases", *_OF_THE_COHORT))]
        columns = list(dict.fromkeys(chain.from_iterable(further.values())))
        yield [*header, "kind", *columns]
        phases = _cells_of([self.cohort.length, *self.cohort.phases])
        tools = _cells_of(self.cohort.tools)
        of_singled_out = {standing.case.case: standing.findings for standing in self.standings}
        for case in cases.values():
            findings = self.findings_by_case.get(case.case) or of_singled_out.get(case.case, ())
            more = [further[case.case].get(column) for column in columns]
            for phase, of_the_cohort in phases.items():
                unusual = " ".join(found.text for found in findings if found.phase == phase)
                if case.seconds(phase) or unusual:
                    kind = "phase" if phase else "recording"
                    yield [*_figures(case, phase), unusual, *of_the_cohort, kind, *more]
            for tool, of_the_cohort in tools.items():
                if tool in case.tools_s:
                    yield [*_figures(case.of_tools(), tool), "", *of_the_cohort, "tool", *more]

    def _further_cells(self) -> dict[str, dict[str, object]]:
        """By case, its group, its place and whether it is singled out, as far as was asked."""
        cells: dict[str, dict[str, object]] = defaultdict(dict)
        if trends := self.cohort.trends:
            for point in trends.points:
                if trends.by:
                    cells[point.case]["group"] = point.group
                if trends.against:
                    at = None if point.at is None else f"{point.at:.15g}"
                    cells[point.case]["at"] = point.date or at
        members = {case.case for case in self.cohort.cases}
        for case in (standing.case.case for standing in self.standings):
            cells[case]["singled_out"] = "in the cohort" if case in members else "not in the cohort"
        return cells


def _cells_of(spreads: Iterable[Spread | None]) -> dict[str | None, list[float]]:
    return {
        spread.phase: [spread.cases, *(round(getattr(spread, of), 2) for of in _OF_THE_COHORT)]
        for spread in spreads
        if spread
    }


def _figures(case: CaseFigures, phase: str | None) -> list[object]:
    seconds, share = case.seconds(phase), round(case.model_share(phase), 3)
    return [case.case, phase or WHOLE, seconds and round(seconds, 2), share]
