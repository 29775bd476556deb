"""The owner's routes for tags. Their names are free text, so viewers have none of them."""

from dataclasses import dataclass

from fastapi import APIRouter
from pydantic import Field

from trocar.access.view import Moment
from trocar.library.presence.tags import MOST_MARKS, Tag
from trocar.web.dependencies import Owner
from trocar.web.schemas import Body

for_editors = APIRouter(prefix="/api/tags")


class TeachBody(Body):
    name: str
    right: list[Moment] = Field([], max_length=MOST_MARKS)
    wrong: list[Moment] = Field([], max_length=MOST_MARKS)


@dataclass(frozen=True, slots=True)
class TagList:
    tags: list[Tag]


@for_editors.get("")
def tags(owner: Owner) -> TagList:
    """Every tag, with its marks counted and its held-out score."""
    return TagList(owner.library.tags() if owner.library.exists else [])


@for_editors.post("")
def teach_tag(owner: Owner, body: TeachBody) -> Tag:
    """Add marks to a tag, new or old, and find it in every case."""
    right, wrong = (list(map(owner.view.resolve, marks)) for marks in (body.right, body.wrong))
    return owner.library.teach_tag(body.name, right=right, wrong=wrong)


@for_editors.delete("", status_code=204)
def remove_tag(owner: Owner, name: str) -> None:
    """Take a tag's marks away, and so its predictions."""
    owner.library.remove_tag(name)
