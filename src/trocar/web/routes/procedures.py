"""The owner's routes for procedures, and for the cases that are of none."""

from dataclasses import dataclass

from fastapi import APIRouter
from pydantic import Field

from trocar.jobs import kinds
from trocar.jobs.queue import Job
from trocar.library.modelling.operations import lessons
from trocar.store.fields import checked_value
from trocar.web.dependencies import Owner
from trocar.web.schemas import Body, CaseSummary

_MOST_NAMED = 10_000
_MOST_GROUPS = 50

for_editors = APIRouter(prefix="/api")


class NamingBody(Body):
    case_ids: list[str] = Field(max_length=_MOST_NAMED)
    name: str = Field(description="An empty one takes a person's word back.")


@dataclass(frozen=True, slots=True, kw_only=True)
class ProcedureOut:
    name: str
    is_named: bool  # by a person
    phases: list[str]
    case_count: int
    guessed_count: int
    labelled_count: int
    model: int | None


@dataclass(frozen=True, slots=True)
class ProcedureList:
    procedures: list[ProcedureOut]
    unrecognised: list[list[CaseSummary]]  # the largest groups of cases that look alike
    unrecognised_count: int
    waiting_count: int  # cases that their procedure's model has yet to be applied to
    # How many labelled cases a training would learn from, and how many drawn ones it would not.
    lesson_count: int
    drawn_left_out_count: int


@for_editors.get("/procedures")
def procedures(owner: Owner, procedure: str | None = None) -> ProcedureList:
    """With `procedure`, the counts of what a training would learn from are of that one."""
    library, cases = owner.library, owner.view.cases().by_real_name
    groups = library.unrecognised()
    return ProcedureList(
        [
            ProcedureOut(
                name=one.name,
                is_named=one.is_named,
                phases=one.phases,
                case_count=len(one.cases),
                guessed_count=len(one.guessed),
                labelled_count=one.labelled,
                model=one.model,
            )
            for one in library.procedures()
        ],
        [
            [CaseSummary.of(cases[name]) for name in group if name in cases]
            for group in groups[:_MOST_GROUPS]
        ],
        sum(map(len, groups)),
        len(library.store.models.active().waiting) if library.exists else 0,
        *lessons(library.store, procedure=procedure),
    )


@for_editors.post("/jobs/procedure", status_code=202)
def name_procedure(owner: Owner, body: NamingBody) -> Job:
    """Say what procedure these cases are, then give every waiting case its phases."""
    case_ids = [owner.view.case(alias).id for alias in body.case_ids]
    return owner.jobs.start(kinds.NameProcedure(case_ids, checked_value("procedure", body.name)))
