"""Routes for notes and collections."""

from dataclasses import dataclass
from typing import Annotated, Self

from fastapi import APIRouter, Query
from pydantic import Field

from trocar.access.view import Moment
from trocar.access.visible import VisibleCases
from trocar.store.collections import MAX_MOMENTS, Collection
from trocar.web.dependencies import Anyone, Owner, PathCase, RowId
from trocar.web.schemas import Body, MomentOut, NoteOut

_MOST_NOTES = 200

for_anyone, for_editors = APIRouter(prefix="/api"), APIRouter(prefix="/api")


class NewNote(Body):
    time_s: float
    text: str
    shared: bool = False


class NoteChange(Body):
    text: str | None = None
    shared: bool | None = None


class NewMoments(Body):
    name: str
    moments: list[Moment] = Field(max_length=MAX_MOMENTS)
    distinct: bool = Field(False, description="Leave out what lies mostly in a moment there.")


class CollectionChange(Body):
    name: str | None = None
    shared: bool | None = None
    order: list[int] | None = Field(None, max_length=MAX_MOMENTS)
    without: list[Annotated[int, Field(ge=0, lt=2**63)]] = Field([], max_length=MAX_MOMENTS)


@dataclass(frozen=True, slots=True)
class NotePage:
    notes: list[NoteOut]
    total: int


@dataclass(frozen=True, slots=True, kw_only=True)
class CollectedMoment(MomentOut):
    id: int


@dataclass(frozen=True, slots=True)
class CollectionOut:
    id: int
    name: str
    shared: bool
    moments: list[CollectedMoment]

    @classmethod
    def of(cls, collection: Collection, cases: VisibleCases) -> Self:
        moments = [
            CollectedMoment.of(case, moment.start_s, moment.end_s, id=moment.id)
            for moment in collection.moments
            if (case := cases.by_id.get(moment.case_id))
        ]
        return cls(collection.id, collection.name, collection.shared, moments)


@dataclass(frozen=True, slots=True)
class Collections:
    collections: list[CollectionOut]


@for_anyone.get("/notes")
def notes(anyone: Anyone, words: Annotated[str, Query(max_length=200)] = "") -> NotePage:
    """The notes that hold all the `words`. Viewers get only the shared ones."""
    cases = anyone.view.cases().by_id
    found = [note for note in anyone.view.notes(words) if note.case_id in cases]
    found.sort(key=lambda note: cases[note.case_id].name_order)
    return NotePage([NoteOut.of(cases[n.case_id], n) for n in found[:_MOST_NOTES]], len(found))


@for_editors.post("/cases/{case_id}/notes", status_code=204)
def add_note(owner: Owner, case: PathCase, note: NewNote) -> None:
    """Pin a note to a moment of the case."""
    owner.library.add_note(case, time=note.time_s, text=note.text, shared=note.shared)


@for_editors.patch("/notes/{note_id}", status_code=204)
def change_note(owner: Owner, note_id: RowId, change: NoteChange) -> None:
    """Change a note's text, its sharing, or both in one step."""
    if change.text is not None:
        owner.library.edit_note(note_id, text=change.text, shared=change.shared)
    elif change.shared is not None:
        owner.library.share_note(note_id, shared=change.shared)


@for_editors.delete("/notes/{note_id}", status_code=204)
def remove_note(owner: Owner, note_id: RowId) -> None:
    """Delete a note."""
    owner.library.remove_note(note_id)


@for_anyone.get("/collections")
def collections(anyone: Anyone) -> Collections:
    """The collections, with their moments. Viewers get only the shared ones."""
    cases = anyone.view.cases()
    return Collections([CollectionOut.of(one, cases) for one in anyone.view.collections()])


@for_editors.post("/collections")
def collect(owner: Owner, body: NewMoments) -> CollectionOut:
    """Add moments to the collection of this name, making it if it is new."""
    moments = map(owner.view.resolve, body.moments)
    collection = owner.library.collect(body.name, moments=moments, distinct=body.distinct)
    return CollectionOut.of(collection, owner.view.cases())


@for_editors.patch("/collections/{collection_id}")
def change_collection(owner: Owner, collection_id: RowId, body: CollectionChange) -> CollectionOut:
    """Rename or share a collection, order its moments, or take some out."""
    collection = owner.library.change_collection(collection_id, **body.model_dump())
    return CollectionOut.of(collection, owner.view.cases())


@for_editors.delete("/collections/{collection_id}", status_code=204)
def remove_collection(owner: Owner, collection_id: RowId) -> None:
    """Delete a collection. Its cases stay."""
    owner.library.remove_collection(collection_id)
