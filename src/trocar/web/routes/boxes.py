"""The owner's routes for the boxes that hide parts of a picture."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from trocar.library.privacy.case_boxes import ListedBox, is_surveyed
from trocar.web.dependencies import Owner, PathCase
from trocar.web.schemas import Body

for_editors = APIRouter(prefix="/api/cases/{case_id}/boxes")

Edge = Annotated[float, Field(ge=0, le=1, description="A fraction of the whole picture.")]


class NewBox(Body):
    left: Edge
    top: Edge
    right: Edge
    bottom: Edge
    start_s: float | None = None
    end_s: float | None = None


class BoxChange(Body):
    hides: bool


@dataclass(frozen=True, slots=True)
class Boxes:
    boxes: list[ListedBox]
    is_surveyed: bool


@for_editors.get("")
def boxes(owner: Owner, case: PathCase) -> Boxes:
    """Those found so far, those drawn and those taken away. It does not wait for a survey."""
    is_complete = is_surveyed(owner.library.store, case)  # first, in case it ends meanwhile
    return Boxes(owner.library.boxes(case, survey=False), is_complete)


@for_editors.post("")
def draw_box(owner: Owner, case: PathCase, box: NewBox) -> ListedBox:
    """Hide a rectangle of the picture, for a stretch or for the whole case."""
    edges = box.left, box.top, box.right, box.bottom
    return owner.library.draw_box(case, edges, start=box.start_s, end=box.end_s)


@for_editors.patch("/{box_id}", status_code=204)
def set_box(owner: Owner, case: PathCase, box_id: str, change: BoxChange) -> None:
    """Take a box away, or put it back."""
    owner.library.set_box(case, box_id, hides=change.hides)
