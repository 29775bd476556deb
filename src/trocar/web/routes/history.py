"""Routes for who did what in a case, and for how far its annotators agree."""

from dataclasses import dataclass, fields
from typing import Annotated, Self

from fastapi import APIRouter, Query

from trocar.library.annotation.history import CaseChange
from trocar.metrics.annotators import Agreement
from trocar.timeline import PHASE_TRACK
from trocar.web.dependencies import Owner, PathCase
from trocar.web.schemas import Body, SpanOut, spans_out

_CHANGES_A_PAGE = 50

for_editors = APIRouter(prefix="/api/cases/{case_id}")


class Reference(Body):
    annotator: str


@dataclass(frozen=True, slots=True, kw_only=True)
class ChangeOut:
    kind: str
    action: str
    author: str
    saved_at: str
    subject: str
    start_s: float | None
    end_s: float | None
    revision: int | None = None  # this and what follows are for labels alone
    annotator: str = ""
    counts: bool = False  # it is in force, in the track's reference set
    phases: list[SpanOut] | None = None

    @classmethod
    def of(cls, change: CaseChange) -> Self:
        shared = {one.name: getattr(change, one.name) for one in fields(change)}
        if saved := change.revision:
            shared |= {"revision": saved.number, "annotator": saved.annotator}
            shared["counts"] = saved.is_reference
            shared["phases"] = spans_out(saved.timeline) if saved.track == PHASE_TRACK else None
        return cls(**shared)


@dataclass(frozen=True, slots=True)
class History:
    changes: list[ChangeOut]  # newest first
    has_more: bool


@dataclass(frozen=True, slots=True)
class SetOut:
    annotator: str
    is_reference: bool
    phases: list[SpanOut]


@dataclass(frozen=True, slots=True)
class PairOut:
    first: str
    second: str
    agreement: Agreement


@dataclass(frozen=True, slots=True)
class AgreementOut:
    sets: list[SetOut]
    pairs: list[PairOut]
    unfinished: list[str]


@for_editors.get("/history")
def history(owner: Owner, case: PathCase, offset: Annotated[int, Query(ge=0)] = 0) -> History:
    """Who changed what in the case, newest first: 50 changes from `offset`."""
    changes = owner.library.case_history(case, offset=offset, limit=_CHANGES_A_PAGE + 1)
    page = list(map(ChangeOut.of, changes[:_CHANGES_A_PAGE]))
    return History(page, has_more=len(changes) > len(page))


@for_editors.get("/agreement")
def agreement(owner: Owner, case: PathCase) -> AgreementOut:
    """Each person's finished phases, and how far each two of them agree."""
    found = owner.library.agreement(case)
    return AgreementOut(
        [SetOut(one.annotator, one.is_reference, spans_out(one.timeline)) for one in found.sets],
        [PairOut(*names, scores) for names, scores in found.pairs.items()],
        found.unfinished,
    )


@for_editors.put("/reference", status_code=204)
def choose_reference(owner: Owner, case: PathCase, body: Reference) -> None:
    """Make one person's phases the ones that are shown and trained on."""
    owner.library.choose_reference(case, annotator=body.annotator)
