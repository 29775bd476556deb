"""An admin's routes for withdrawn consent, the retention rule and erasing models."""

from dataclasses import dataclass
from datetime import date

from fastapi import APIRouter
from pydantic import Field

from trocar.errors import code_of
from trocar.library.aliases import alias_of
from trocar.library.retention import ExpiredCase, RetentionRule
from trocar.store.withdrawals import Withdrawal
from trocar.web.dependencies import Owner, PathCase
from trocar.web.schemas import Body

for_admins = APIRouter(prefix="/api")


class RuleBody(Body):
    months: int | None = Field(description="Null keeps cases for good.")
    date_field: str = Field("date", max_length=200)
    keep_collected: bool = True


class EraseBody(Body):
    case_ids: list[str] = Field(max_length=100_000)


@dataclass(frozen=True, slots=True)
class Notes:
    notes: list[str]
    codes: list[str]  # of those that have one


@dataclass(frozen=True, slots=True)
class ExpiredOut:
    id: str
    case: str
    dated: date
    is_operation_date: bool  # or else the day on which it was added
    collections: list[str]


@dataclass(frozen=True, slots=True)
class RetentionOut:
    rule: RetentionRule | None
    due: list[ExpiredOut]
    kept: list[ExpiredOut]  # for teaching
    notes: list[str]  # on what else holds the cases that are due


@dataclass(frozen=True, slots=True)
class Withdrawals:
    withdrawals: list[Withdrawal]


@for_admins.get("/cases/{case_id}/holders")
def holders(owner: Owner, case: PathCase) -> Notes:
    """The collections and models that hold the case, in sentences."""
    return _noted(owner.library.holders(case).notes)


@for_admins.post("/cases/{case_id}/withdrawal")
def withdraw(owner: Owner, case: PathCase) -> Notes:
    """Erase the case with its labels, and never take its footage in again."""
    return _noted(owner.library.remove(case, with_labels=True, withdrawn=True).notes)


@for_admins.get("/withdrawals")
def withdrawals(owner: Owner) -> Withdrawals:
    """The cases that are kept out. The `reason` of each is `consent` or `retention`."""
    return Withdrawals(owner.library.withdrawn_cases())


@for_admins.delete("/withdrawals/{alias}", status_code=204)
def lift_withdrawal(owner: Owner, alias: str) -> None:
    """Let a recording be added again, after a withdrawal of consent or the retention rule."""
    owner.library.lift_withdrawal(alias)


@for_admins.get("/retention")
def retention(owner: Owner) -> RetentionOut:
    """The retention rule, and the cases that are due under it."""
    found = owner.library.retention()
    notes = owner.library.holders([one.case for one in found.due]).notes if found.due else []
    return RetentionOut(found.rule, [*map(_out, found.due)], [*map(_out, found.kept)], notes)


@for_admins.put("/retention", status_code=204)
def set_retention(owner: Owner, body: RuleBody) -> None:
    """Set the retention rule. This erases nothing."""
    owner.library.set_retention(**body.model_dump())


@for_admins.post("/retention/erase")
def erase_due(owner: Owner, body: EraseBody) -> Notes:
    """Erase exactly these cases. If any of them is not due, none is erased."""
    return _noted(owner.library.remove_due(list(map(owner.view.case, body.case_ids))).notes)


@for_admins.delete("/models/{number}", status_code=204)
def remove_model(owner: Owner, number: int) -> None:
    """Erase a model that is not in use."""
    owner.library.remove_model(number)


def _noted(notes: list[str]) -> Notes:
    return Notes(notes, list(filter(None, map(code_of, notes))))


def _out(one: ExpiredCase) -> ExpiredOut:
    case = one.case
    return ExpiredOut(alias_of(case), case.name, one.dated, one.is_operation_date, one.collections)
