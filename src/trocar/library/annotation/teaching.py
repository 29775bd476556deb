"""Notes on moments, and collections of moments.

Both hold free text, so read-only viewers see only those that are marked as shared.
"""

from collections.abc import Iterable, Sequence

from trocar.clock import parse_time
from trocar.library.mentions import Mention
from trocar.library.search.searching import Hit, Moment
from trocar.store import Case, Store
from trocar.store import collections as stored_collections
from trocar.store import notes as stored_notes
from trocar.store.collections import Collection
from trocar.store.notes import Note


def notes(store: Store, words: str = "", *, case: str | Case | None = None) -> list[Note]:
    """The notes that hold all the words, whatever their letter case and accents."""
    if not store.exists:
        return []
    found = None if case is None else store.cases[case]
    return stored_notes.find(store, case=found, words=words)


def add_note(
    store: Store, case: str | Case, *, time: str | float, text: str, shared: bool = False
) -> Note:
    """Pin a note to a moment of a case. Viewers read a `shared` one just as it was typed."""
    found = store.cases[case]
    return stored_notes.insert(store, found, time_s=parse_time(time), text=text, shared=shared)


def edit_note(store: Store, note_id: int, *, text: str, shared: bool | None = None) -> Note:
    """Change a note's text. It keeps its moment, and whoever changes it becomes its author.

    `shared` changes in the same step, so viewers never read a text that was not meant for them.
    """
    with store.catalogue.writing():
        note = stored_notes.with_id(store, note_id)
        stored_notes.set_text(store, note, text)
        if shared is not None:
            stored_notes.set_shared(store, note, shared)
        return stored_notes.with_id(store, note_id)


def share_note(store: Store, note_id: int, *, shared: bool = True) -> None:
    """Show a note to viewers, or stop showing it."""
    stored_notes.set_shared(store, stored_notes.with_id(store, note_id), shared)


def remove_note(store: Store, note_id: int) -> None:
    """Delete a note. No history keeps it."""
    stored_notes.delete(store, stored_notes.with_id(store, note_id))


def collections(store: Store) -> list[Collection]:
    """Every collection, with its moments."""
    return stored_collections.every(store) if store.exists else []


def collection(store: Store, collection: str | int) -> Collection:
    """The collection with this name or id."""
    return stored_collections.get(store, collection)


def collect(
    store: Store, collection: str, *, moments: Iterable[Moment | Mention], distinct: bool = False
) -> Collection:
    """Add hits, or (case, start, end) triples, to a collection, making it if it is new.

    None is added twice. With `distinct`, nor is one that lies more than half in a moment of the
    collection: a hit shifts a little from one search to the next.
    """
    triples = [(m.case, m.start_s, m.end_s) if isinstance(m, Hit | Mention) else m for m in moments]
    found = [(store.cases[case], parse_time(a), parse_time(b)) for case, a, b in triples]
    return stored_collections.extend(store, collection, found, distinct=distinct)


def change_collection(
    store: Store,
    collection: str | int,
    *,
    name: str | None = None,
    shared: bool | None = None,
    order: Sequence[int] | None = None,
    without: Iterable[int] = (),
) -> Collection:
    """Rename or share a collection. `order` and `without` hold ids of its moments."""
    with store.catalogue.writing():
        found = stored_collections.get(store, collection)
        if name is not None:
            stored_collections.rename(store, found, name)
        if shared is not None:
            stored_collections.set_shared(store, found, shared)
        if order is not None:
            stored_collections.reorder(store, found, order)
        for moment_id in without:
            stored_collections.drop_moment(store, found, moment_id)
        return stored_collections.get(store, found.id)


def remove_collection(store: Store, collection: str | int) -> None:
    """Delete a collection, given by name or id. Its cases stay."""
    stored_collections.delete(store, stored_collections.get(store, collection))
