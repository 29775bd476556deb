"""Notes pinned to moments of cases."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from trocar.errors import UsageError
from trocar.labels.names import tidy
from trocar.labels.words import plain_text
from trocar.store.cases import Case
from trocar.store.signatures import Signature, signed
from trocar.store.store import Store

MAX_NOTE_LETTERS = 2000
_COLUMNS = "case_id, time_s, text, shared, author, saved_at"


@dataclass(frozen=True, slots=True)
class Note:
    id: int
    case_id: int
    time_s: float
    text: str
    shared: bool  # with read-only viewers
    author: str = ""  # this and `saved_at` are empty for a note from before they were kept
    saved_at: str = ""


def find(store: Store, *, case: Case | None = None, words: str = "") -> list[Note]:
    """The notes that hold all the words, whatever their letter case and accents."""
    notes = _where(store, "case_id = ?", case.id) if case else _where(store, "1")
    wanted = plain_text(words).split()
    return [note for note in notes if all(word in plain_text(note.text) for word in wanted)]


def with_id(store: Store, note_id: int) -> Note:
    if found := _where(store, "id = ?", note_id):
        return found[0]
    raise UsageError(f"there is no note {note_id}; it may have been deleted")


def insert(
    store: Store,
    case: Case,
    *,
    time_s: float,
    text: str,
    shared: bool,
    signature: Signature | None = None,
) -> Note:
    if not 0 <= time_s <= case.duration_s:
        raise UsageError(f"{case.name} runs from 0 to {case.duration_s:g} s, not to {time_s:g} s")
    with store.catalogue.writing() as db:
        values = [case.id, time_s, _checked(text), shared, *(signature or signed())]
        statement = f"INSERT INTO notes ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)"
        note_id = db.execute(statement, values).lastrowid
        return with_id(store, note_id or 0)


def set_text(store: Store, note: Note, text: str) -> None:
    store.catalogue.execute("UPDATE notes SET text = ? WHERE id = ?", [_checked(text), note.id])


def set_shared(store: Store, note: Note, shared: bool) -> None:
    store.catalogue.execute("UPDATE notes SET shared = ? WHERE id = ?", [shared, note.id])


def delete(store: Store, note: Note) -> None:
    store.catalogue.execute("DELETE FROM notes WHERE id = ?", [note.id])


def load(store: Store, saved: Iterable[tuple[Case, float, str, bool, Signature]]) -> None:
    """Add notes, but none twice: each a case, a time, a text, its sharing and its signature."""
    with store.catalogue.writing():
        known = {(note.case_id, note.time_s, note.text) for note in find(store)}
        for case, time_s, text, shared, signature in saved:
            if (case.id, time_s, text) not in known:
                insert(store, case, time_s=time_s, text=text, shared=shared, signature=signature)


def _where(store: Store, condition: str, *values: object) -> list[Note]:
    query = f"""
        SELECT id, {_COLUMNS} FROM notes WHERE {condition}
        ORDER BY case_id, time_s, id
    """
    rows = store.catalogue.query(query, values)
    return [replace(Note(*row), shared=bool(row["shared"])) for row in rows]


def _checked(typed: str) -> str:
    if not 0 < len(text := tidy(typed)) <= MAX_NOTE_LETTERS:
        raise UsageError(f"a note has from 1 to {MAX_NOTE_LETTERS} letters, not {len(text)}")
    return text
