"""Routes that rename a case or a phase, and that take cases' fields from a theatre list."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from trocar.errors import InputError, reworded
from trocar.labels.field_table import headings
from trocar.library.colours import settle_colours
from trocar.store.cases import printable
from trocar.timeline import PHASE_TRACK
from trocar.web.dependencies import Owner, PathCase
from trocar.web.receiving import BINARY_BODY, received
from trocar.web.schemas import Body

for_editors = APIRouter(prefix="/api")


class CaseName(Body):
    name: str


class PhaseRenaming(Body):
    phase: str
    to: str = Field(description="The name of another phase merges the two.")


@dataclass(frozen=True, slots=True)
class RenamedPhase:
    case_count: int  # of the cases whose labels changed


@dataclass(frozen=True, slots=True)
class ImportedFields:
    cases: list[str] = field(default_factory=list)
    unpaired: list[str] = field(default_factory=list)
    fields: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    # If no column was found to name the cases: why, and the headings to choose `case_column` from.
    question: str | None = None
    headings: list[str] = field(default_factory=list)


@for_editors.put("/cases/{case_id}/name", status_code=204)
def rename_case(owner: Owner, case: PathCase, body: CaseName) -> None:
    """Give the case another name. Its id and its files stay."""
    owner.library.rename_case(case, to=body.name)


@for_editors.post("/phases/rename")
def rename_phase(owner: Owner, body: PhaseRenaming) -> RenamedPhase:
    """Rename a phase in every case's labels, and in what the models predict."""
    settle_colours(owner.library.store, owner.view.last_phase_order)
    return RenamedPhase(len(owner.library.rename_label(body.phase, to=body.to, track=PHASE_TRACK)))


@for_editors.post("/fields", openapi_extra=BINARY_BODY)
async def import_fields(
    owner: Owner,
    request: Request,
    name: str,
    case_column: Annotated[str | None, Query(description="The heading over the cases.")] = None,
    dry_run: bool = False,
) -> ImportedFields:
    """Import the table in the body, which has a row for each case and a column for each field."""
    async with received(request, name) as file:
        try:
            return await run_in_threadpool(_import_fields, owner, file, case_column, dry_run)
        except InputError as error:
            raise InputError(reworded(error, str(error).replace(str(file), file.name))) from error


def _import_fields(owner: Owner, file: Path, column: str | None, dry_run: bool) -> ImportedFields:
    try:
        report = owner.library.import_fields(file, case_column=column, dry_run=dry_run)
    except InputError as error:
        if error.code != "needs_case_column" or not (dry_run and (found := headings(file))):
            raise
        return ImportedFields(
            question=printable(str(error).replace(str(file), file.name)), headings=found
        )
    return ImportedFields(report.cases, report.unpaired, report.fields, report.changed)
