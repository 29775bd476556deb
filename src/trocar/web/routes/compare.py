"""Routes that compare cases: a cohort's figures, two cases in step, and the report."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from trocar.cohort import InStep, Spread, Standing
from trocar.cohort.trends import Trends
from trocar.palette import colour_of
from trocar.web.dependencies import Anyone, Filter, Owner
from trocar.web.schemas import CaseSummary, download

_MOST_COMPARED = 100
_MOST_FINDINGS = 50

By = Annotated[str | None, Query(description="A field to group the cases by.")]
Against = Annotated[str | None, Query(description="`date`, `number`, or a field to plot against.")]

for_anyone, for_editors = APIRouter(prefix="/api"), APIRouter(prefix="/api")


@dataclass(frozen=True, slots=True)
class FindingOut:
    case_id: str
    case: str
    text: str
    model_share: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Comparison:
    length: Spread | None = None  # None with no cases
    phases: list[Spread] = field(default_factory=list)
    cases: list[CaseSummary] = field(default_factory=list)  # the longest
    findings: list[FindingOut] = field(default_factory=list)
    finding_count: int = 0
    notes: list[str] = field(default_factory=list)
    chosen: CaseSummary | None = None
    standing: Standing | None = None
    procedure: str | None = None  # that the figures are of
    tools: list[Spread] = field(default_factory=list)
    trends: Trends | None = None
    names: dict[str, str] = field(default_factory=dict)  # of the trends' cases, by id
    colours: list[str] = field(default_factory=list)  # of the trends' groups


@for_anyone.get("/compare")
def compare(
    anyone: Anyone, wanted: Filter, case: str | None = None, by: By = None, against: Against = None
) -> Comparison:
    """Durations, trends and unusual cases in a cohort, and where the case with this id stands."""
    cases = anyone.view.cases()
    chosen = None if case is None else cases[case]
    if not cases.all:
        return Comparison()
    cohort = anyone.view.cohort(cases, wanted, like=case, by=by, against=against)
    points = cohort.trends.points if cohort.trends else ()
    counted = [cases[figures.case] for figures in cohort.cases]
    longest = sorted(counted, key=lambda one: -one.timed.case.duration_s)[:_MOST_COMPARED]
    return Comparison(
        length=cohort.length,
        procedure=next((its.name for one in counted if (its := one.timed.procedure)), None),
        tools=list(cohort.tools),
        trends=cohort.trends,
        colours=[
            colour_of(at) for at, _ in enumerate(cohort.trends.groups if cohort.trends else ())
        ],
        names={point.case: cases[point.case].name for point in points},
        phases=list(cohort.phases),
        cases=[CaseSummary.of(one) for one in longest],
        findings=[
            FindingOut(found.case, cases[found.case].name, found.text, found.model_share)
            for found in cohort.findings[:_MOST_FINDINGS]
        ],
        finding_count=len(cohort.findings),
        notes=list(cohort.notes),
        chosen=CaseSummary.of(chosen) if chosen else None,
        standing=cohort.standing(chosen.timed.figures(aliased=True)) if chosen else None,
    )


@for_anyone.get("/in-step")
def in_step(anyone: Anyone, first: str, second: str) -> InStep:
    """The moments of two cases that belong together, by phase."""
    return anyone.view.in_step(first, second)


@for_editors.get("/report", response_class=Response)
def report(
    owner: Owner,
    wanted: Filter,
    format: Literal["html", "csv"] = "html",
    by: By = None,
    against: Against = None,
    case: str | None = None,
) -> Response:
    """The report on the cases that match, with the case of this id set against them."""
    cases = owner.view.cases()
    chosen = [] if case is None else [cases[case].name]
    content = owner.library.encode_report(
        format=format, case_ids=cases.ids(wanted), by=by, against=against, cases=chosen
    )
    return download(content, name=f"report.{format}")
