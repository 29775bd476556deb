"""The owner's routes for labels: editing, restoring, importing and exporting."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from trocar.library.annotation.editing import Edit
from trocar.library.colours import settle_colours
from trocar.timeline import PHASE_TRACK
from trocar.web.dependencies import Owner, PathCase
from trocar.web.label_files import MOST_FILES, ImportedLabels, import_files, unpacked
from trocar.web.receiving import BINARY_BODY, received
from trocar.web.routes.cases import CaseDetail, case_detail
from trocar.web.schemas import Body, download

for_editors = APIRouter(prefix="/api")


class EditBody(Body):
    change: Edit = Field(discriminator="kind")
    track: str = PHASE_TRACK
    version: str = Field(description="The case's, as last seen. An older one gets 409.")
    apart: bool = Field(False, description="Edit your own set of phases, which nobody else sees.")


class RestoreBody(Body):
    revision: int | None = Field(None, description="By default, the phases' last but one.")


@for_editors.post("/cases/{case_id}/edits")
def edit(owner: Owner, case: PathCase, body: EditBody) -> CaseDetail:
    """Change one track of the case, and return the case.

    A `mark` in a gap or a prediction labels nothing until the next one ends it, so a script that
    knows both ends should `paint`. On the track `out-of-body`, `paint` takes the label `outside` or
    `inside`. Tracks of tools, events and tags take `judge` and `edge`.
    """
    settle_colours(owner.library.store, owner.view.last_phase_order)
    owner.library.edit_labels(
        case, edit=body.change, track=body.track, version=body.version, apart=body.apart
    )
    return case_detail(owner.view, case, apart=body.apart)


@for_editors.post("/cases/{case_id}/labels/restore", status_code=204)
def restore_labels(owner: Owner, case: PathCase, body: RestoreBody) -> None:
    """Bring back a revision of the case's labels. The present ones stay in its history."""
    owner.library.restore_labels(case, revision=body.revision)


@for_editors.post("/labels", openapi_extra=BINARY_BODY)
async def import_labels(
    owner: Owner,
    request: Request,
    name: Annotated[list[str], Query(min_length=1, max_length=MOST_FILES)],
    size: Annotated[list[Annotated[int, Field(ge=0)]], Query(default_factory=list)],
    dry_run: bool = False,
    case: Annotated[
        str | None, Query(description="Its name, where the file does not tell.")
    ] = None,
    columns: Annotated[str | None, Query(description="As in `start,end,-,label`.")] = None,
    unit: Annotated[str | None, Query(description="s, ms, min, frames, m:ss or h:mm.")] = None,
    fps: float | None = None,
    track: str | None = None,
    skip_unknown: bool = False,
) -> ImportedLabels:
    """Import the label file in the body. Its `name` may say which case it is for.

    Several files follow each other in the body, each with a `name` and a `size` in bytes. With
    `dry_run` nothing is stored. The answer's `replaced` lists people's labels that are replaced,
    and its `questions` the files to send again with `columns`, `unit`, `fps` or `case`.
    """
    async with received(request, "labels") as body:
        files = await run_in_threadpool(unpacked, body, name, size)
        return await run_in_threadpool(
            import_files,
            owner.library,
            files,
            dry_run=dry_run,
            case=case,
            columns=columns,
            unit=unit,
            fps=fps,
            track=track,
            skip_unknown=skip_unknown,
        )


@for_editors.get("/labels", response_class=Response)
def export_labels(owner: Owner) -> Response:
    """Every label, as CSV."""
    return download(owner.library.encode_labels(format="csv"), name="labels.csv")
