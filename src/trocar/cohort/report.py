"""A cohort report as data, for the HTML page, CSV and JSON."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import date
from functools import cached_property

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
        """A header, then each case's phases with the cohort's figures beside them."""
        yield [*CASE_COLUMNS, *(f"cohort_{name}" for name in ("cases", *_OF_THE_COHORT))]
        spreads = {
            spread.phase: [spread.cases, *(round(getattr(spread, of), 2) for of in _OF_THE_COHORT)]
            for spread in (self.cohort.length, *self.cohort.phases)
            if spread
        }
        for case in self.cohort.cases:
            findings = self.findings_by_case.get(case.case, [])
            for phase, of_the_cohort in spreads.items():
                seconds = case.seconds(phase)
                unusual = " ".join(found.text for found in findings if found.phase == phase)
                if seconds or unusual:
                    figures = [seconds and round(seconds, 2), round(case.model_share(phase), 3)]
                    yield [case.case, phase or WHOLE, *figures, unusual, *of_the_cohort]
