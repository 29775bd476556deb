"""Notes pinned to moments of cases."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from trocar.errors import UsageError
from trocar.labels.names import tidy
from trocar.labels.words import plain_text
from trocar.store.cases import Case
from trocar.store.signatures import Signature, origin_of, signed
from trocar.store.store import Store

MAX_NOTE_LETTERS = 2000
_COLUMNS = "case_id, time_s, text, shared, author, saved_at, origin"


@dataclass(frozen=True, slots=True)
class Note:
    id: int
    case_id: int
    time_s: float
    text: str
    shared: bool  # with read-only viewers
    author: str = ""  # this and `saved_at` are empty for a note from before they were kept
    saved_at: str = ""
    origin: str = field(default="", repr=False)  # of its first text; empty until it is edited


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
    origin: str = "",
) -> Note:
    if not 0 <= time_s <= case.duration_s:
        raise UsageError(f"{case.name} runs from 0 to {case.duration_s:g} s, not to {time_s:g} s")
    with store.catalogue.writing() as db:
        values = [case.id, time_s, _checked(text), shared, *(signature or signed()), origin]
        statement = f"INSERT INTO notes ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?)"
        note_id = db.execute(statement, values).lastrowid
        return with_id(store, note_id or 0)


def set_text(store: Store, note: Note, text: str) -> None:
    """Whoever changes the words becomes their author."""
    if (text := _checked(text)) != note.text:
        statement = "UPDATE notes SET text = ?, author = ?, saved_at = ?, origin = ? WHERE id = ?"
        store.catalogue.execute(statement, [text, *signed(), _origin(note), note.id])


def set_shared(store: Store, note: Note, shared: bool) -> None:
    store.catalogue.execute("UPDATE notes SET shared = ? WHERE id = ?", [shared, note.id])


def delete(store: Store, note: Note) -> None:
    store.catalogue.execute("DELETE FROM notes WHERE id = ?", [note.id])


def load(store: Store, saved: Sequence[Note]) -> list[tuple[Note, Note]]:
    """Add a backup's notes, whose ids are ignored, but none twice.

    One that has been edited on either side keeps the library's text. Returns those as pairs of the
    library's note and the backup's.
    """
    with store.catalogue.writing():
        own, differing = find(store), []
        in_both = set(map(_wording, own)).intersection(map(_wording, saved))
        by_origin = {
            (note.case_id, note.time_s, _origin(note)): note
            for note in own
            if _wording(note) not in in_both
        }
        for note in (note for note in saved if _wording(note) not in in_both):
            if kept := by_origin.pop((note.case_id, note.time_s, _origin(note)), None):
                differing.append((kept, note))
            elif case := store.cases.with_id(note.case_id):
                insert(
                    store,
                    case,
                    time_s=note.time_s,
                    text=note.text,
                    shared=note.shared,
                    signature=Signature(note.author, note.saved_at),
                    origin=note.origin,
                )
    return differing


def _wording(note: Note) -> tuple[int, float, str]:
    return note.case_id, note.time_s, note.text


def _origin(note: Note) -> str:
    return note.origin or origin_of(note.text)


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
