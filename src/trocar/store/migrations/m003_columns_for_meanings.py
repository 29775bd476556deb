"""Format 3: columns for what rode on a field, on a span's length and on a sentence.

The functions that read format 1 values also serve format 1 backups.
"""

import json
import sqlite3
import unicodedata
from typing import Any

_ANSWERS = {"yes": True, "true": True, "no": False, "false": False}
_OPEN_S = 0.03  # the length that stood for a phase with no end yet
_IMPORTED = "imported from "
_COLUMNS = [
    "cases ADD COLUMN is_endoscopic INTEGER",  # NULL: as the library
    "label_revisions ADD COLUMN marks TEXT NOT NULL DEFAULT '[]'",  # JSON: [time_s, label] pairs
    "label_revisions ADD COLUMN action TEXT NOT NULL DEFAULT 'edited'",
    "label_revisions ADD COLUMN file TEXT NOT NULL DEFAULT ''",
    "label_revisions ADD COLUMN with_previous INTEGER NOT NULL DEFAULT 0",
]


def upgrade(db: sqlite3.Connection) -> None:
    for column in _COLUMNS:
        db.execute(f"ALTER TABLE {column}")
    said = db.execute("SELECT case_id, value FROM case_fields WHERE name = 'endoscopic'")
    db.executemany(
        "UPDATE cases SET is_endoscopic = ? WHERE id = ?",
        [(endoscopic_of(value), case_id) for case_id, value in said.fetchall()],
    )
    for (row,) in db.execute("SELECT rowid FROM label_revisions").fetchall():
        query = "SELECT track, origin, spans FROM label_revisions WHERE rowid = ?"
        track, origin, text = db.execute(query, [row]).fetchone()
        spans, marks = spans_and_marks(track, json.loads(text))
        db.execute(
            "UPDATE label_revisions SET spans = ?, marks = ?, action = ?, file = ? WHERE rowid = ?",
            [json.dumps(spans), json.dumps(marks), *action_and_file(origin), row],
        )


def endoscopic_of(field: str) -> bool | None:
    """What a value of the field `endoscopic` meant."""
    return _ANSWERS.get(unicodedata.normalize("NFKC", field).casefold().replace(" ", ""))


def spans_and_marks(track: str, spans: list[list[Any]]) -> tuple[list[list[Any]], list[list[Any]]]:
    """Tell the phases that had no end yet from the true spans."""
    ended, marks = [], []
    for span in spans:
        start_s, end_s, label, _, source = span
        if track == "phase" and source == "person" and abs(end_s - start_s - _OPEN_S) < 0.0005:
            marks.append([start_s, label])
        else:
            ended.append(span)
    return ended, marks


def action_and_file(origin: str) -> tuple[str, str]:
    """Each origin opened with its action."""
    file = origin.removeprefix(_IMPORTED) if origin.startswith(_IMPORTED) else ""
    return origin.partition(" ")[0], file
