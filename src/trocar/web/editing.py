"""The owner's routes for labels, fields, notes and collections."""

from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Depends, Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from trocar.library.annotation.editing import Edit
from trocar.library.showing import shapes
from trocar.library.showing.desk import Desk
from trocar.library.showing.label_files import MOST_FILES, ImportedLabels, import_files, unpacked
from trocar.store.collections import MAX_MOMENTS
from trocar.timeline import PHASE_TRACK
from trocar.web.reading import Filter
from trocar.web.receiving import BINARY_BODY, received

_MOST_FIELDS = 100

router = APIRouter(prefix="/api")


async def _desk(request: Request) -> Desk:
    desk: Desk = request.app.state.desk
    return desk


Owner = Annotated[Desk, Depends(_desk)]
RowId = Annotated[int, Path(ge=0, lt=2**63)]


class Order(BaseModel, allow_inf_nan=False, extra="forbid", str_min_length=0):
    # Any limit on texts makes pydantic refuse half a character, such as JSON's "\ud800".
    pass


class EditOrder(Order):
    change: Edit = Field(discriminator="kind")
    track: str = PHASE_TRACK
    version: str = Field(description="The case's, as last seen. An older one gets 409.")


class Endoscopic(Order):
    is_endoscopic: bool


class Restoring(Order):
    revision: int | None = Field(None, description="By default, the phases' last but one.")


class NewNote(Order):
    time_s: float
    text: str
    shared: bool = False


class NoteChange(Order):
    shared: bool


class Collecting(Order):
    name: str
    moments: list[shapes.Moment] = Field(max_length=MAX_MOMENTS)


class CollectionChange(Order):
    name: str | None = None
    shared: bool | None = None
    order: list[int] | None = Field(None, max_length=MAX_MOMENTS)
    without: list[Annotated[int, Field(ge=0, lt=2**63)]] = Field([], max_length=MAX_MOMENTS)


@dataclass(frozen=True, slots=True)
class Sharing:
    viewer_token: str
    is_endoscopic: bool


@router.get("/cases/{case_id}/recording", response_class=FileResponse)
def recording(desk: Owner, case_id: str) -> FileResponse:
    """The original file, with ranges, if a browser plays it as it is."""
    return FileResponse(desk.original(case_id), media_type="video/mp4")


@router.post("/cases/{case_id}/edits")
def edit(desk: Owner, case_id: str, order: EditOrder) -> shapes.CaseDetail:
    desk.edit(case_id, order.change, track=order.track, version=order.version)
    return desk.case(case_id)


@router.patch("/cases/{case_id}/fields", status_code=204)
def set_fields(
    desk: Owner, case_id: str, fields: Annotated[dict[str, str], Body(max_length=_MOST_FIELDS)]
) -> None:
    """Set these fields and keep the others. An empty value takes its field away."""
    desk.library.set_fields(desk.name_of(case_id), fields)


@router.put("/cases/{case_id}/endoscopic", status_code=204)
def set_endoscopic(desk: Owner, case_id: str, order: Endoscopic) -> None:
    desk.library.set_endoscopic(order.is_endoscopic, cases=[desk.name_of(case_id)])


@router.delete("/cases/{case_id}", status_code=204)
def remove_case(desk: Owner, case_id: str, with_labels: bool = False) -> None:
    """Erase the case from the library. Its recording stays."""
    desk.library.remove(desk.name_of(case_id), with_labels=with_labels)


@router.get("/sharing")
def sharing(desk: Owner, request: Request) -> Sharing:
    return Sharing(request.app.state.viewer_token, desk.is_endoscopic())


@router.put("/sharing", status_code=204)
def set_library_endoscopic(desk: Owner, order: Endoscopic) -> None:
    desk.library.set_endoscopic(order.is_endoscopic)


@router.post("/cases/{case_id}/notes", status_code=204)
def add_note(desk: Owner, case_id: str, note: NewNote) -> None:
    name = desk.name_of(case_id)
    desk.library.add_note(name, time=note.time_s, text=note.text, shared=note.shared)


@router.patch("/notes/{note_id}", status_code=204)
def share_note(desk: Owner, note_id: RowId, change: NoteChange) -> None:
    desk.library.share_note(note_id, shared=change.shared)


@router.delete("/notes/{note_id}", status_code=204)
def remove_note(desk: Owner, note_id: RowId) -> None:
    desk.library.remove_note(note_id)


@router.post("/collections")
def collect(desk: Owner, order: Collecting) -> shapes.ShownCollection:
    """Add moments to the collection of this name, making it if it is new."""
    return desk.collection(desk.library.collect(order.name, moments=desk.moments(order.moments)))


@router.patch("/collections/{collection_id}")
def change_collection(
    desk: Owner, collection_id: RowId, change: CollectionChange
) -> shapes.ShownCollection:
    return desk.collection(desk.library.change_collection(collection_id, **change.model_dump()))


@router.delete("/collections/{collection_id}", status_code=204)
def remove_collection(desk: Owner, collection_id: RowId) -> None:
    desk.library.remove_collection(collection_id)


@router.post("/labels", openapi_extra=BINARY_BODY)
async def import_labels(
    desk: Owner,
    request: Request,
    name: Annotated[list[str], Query(min_length=1, max_length=MOST_FILES)],
    size: Annotated[list[Annotated[int, Field(ge=0)]], Query(default_factory=list)],
    dry_run: bool = False,
) -> ImportedLabels:
    """Import the label file in the body. Its `name` may say which case it is for.

    Several files follow each other in the body, each with a `name` and a `size` in bytes.
    """
    async with received(request, "labels") as body:
        files = await run_in_threadpool(unpacked, body, name, size)
        return await run_in_threadpool(import_files, desk.library, files, dry_run=dry_run)


@router.post("/cases/{case_id}/labels/restore", status_code=204)
def restore_labels(desk: Owner, case_id: str, order: Restoring) -> None:
    desk.library.restore_labels(desk.name_of(case_id), revision=order.revision)


@router.get("/labels", response_class=Response)
def export_labels(desk: Owner) -> Response:
    """Every label, as CSV."""
    return _download(desk.library.encode_labels(format="csv"), name="labels.csv")


@router.get("/report", response_class=Response)
def report(desk: Owner, wanted: Filter, format: Literal["html", "csv"] = "html") -> Response:
    """What `trocar report` writes, for the cases that match."""
    return _download(desk.report(wanted, format=format), name=f"report.{format}")


def _download(content: bytes, *, name: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, headers=headers, media_type=f"text/{name.split('.')[-1]}")
