"""The owner's routes for the boxes that hide parts of a picture."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from trocar.library.privacy.covering import ListedBox
from trocar.web.editing import Order, Owner

router = APIRouter(prefix="/api/cases/{case_id}/boxes")

Edge = Annotated[float, Field(ge=0, le=1, description="A fraction of the whole picture.")]


class NewBox(Order):
    left: Edge
    top: Edge
    right: Edge
    bottom: Edge
    start_s: float | None = None
    end_s: float | None = None


class BoxChange(Order):
    hides: bool


@dataclass(frozen=True, slots=True)
class Boxes:
    boxes: list[ListedBox]
    is_surveyed: bool


@router.get("")
def boxes(desk: Owner, case_id: str) -> Boxes:
    """Those found so far, those drawn and those taken away. It does not wait for a survey."""
    is_surveyed = desk.is_surveyed(case_id)
    return Boxes(desk.library.boxes(desk.name_of(case_id), survey=False), is_surveyed)


@router.post("")
def draw_box(desk: Owner, case_id: str, box: NewBox) -> ListedBox:
    edges = box.left, box.top, box.right, box.bottom
    return desk.library.draw_box(desk.name_of(case_id), edges, start=box.start_s, end=box.end_s)


@router.patch("/{box_id}", status_code=204)
def set_box(desk: Owner, case_id: str, box_id: str, change: BoxChange) -> None:
    """Take a box away, or put it back."""
    desk.library.set_box(desk.name_of(case_id), box_id, hides=change.hides)
