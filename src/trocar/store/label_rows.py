"""Revisions as rows of the catalogue."""

import json
import sqlite3

from trocar.labels.names import name_key
from trocar.store.cases import Case
from trocar.store.revisions import Revision, encode_spans
from trocar.store.store import Store

_PLAIN = ("number", "track", "annotator", "saved_at", "origin", "action", "file", "author")
_DURATION = "(SELECT duration_s FROM cases WHERE id = r.case_id) AS duration_s"
IN_FORCE = f"""
    SELECT r.*, {_DURATION}, s.is_reference FROM label_sets s
    JOIN label_revisions r ON r.case_id = s.case_id AND r.number = s.revision
"""
OF_CASE = f"""
    SELECT r.*, {_DURATION}, coalesce(s.is_reference, 0) AS is_reference FROM label_revisions r
    LEFT JOIN label_sets s ON r.case_id = s.case_id AND r.number = s.revision
    WHERE r.case_id = ?
"""


def append(store: Store, case: Case, revision: Revision) -> None:
    """Add a revision to the case's history, and put it in force in its set."""
    row = {name: getattr(revision, name) for name in (*_PLAIN, "with_previous")}
    row |= {
        "case_id": case.id,
        "spans": json.dumps(encode_spans(revision.timeline)),
        "marks": json.dumps(revision.marks),
        "judged": json.dumps(encode_spans(revision.judged)),
        "inherited": json.dumps(revision.inherited, default=encode_spans),
    }
    owner = [case.id, revision.track, revision.annotator]
    with store.catalogue.writing() as db:
        values = ", ".join(f":{name}" for name in row)
        db.execute(f"INSERT INTO label_revisions ({', '.join(row)}) VALUES ({values})", row)
        db.execute(
            "REPLACE INTO label_sets (case_id, track, annotator, revision, is_reference) "
            "VALUES (?, ?, ?, ?, ?)",
            [*owner, revision.number, revision.is_reference],
        )
        db.execute("DELETE FROM label_names WHERE (case_id, track, annotator) = (?, ?, ?)", owner)
        db.executemany(
            "REPLACE INTO label_names (case_id, track, annotator, key, name) "
            "VALUES (?, ?, ?, ?, ?)",
            [[*owner, name_key(label), label] for label in revision.labels],
        )


def select(store: Store, query: str, *values: object) -> list[Revision]:
    """The revisions of a query that begins with `IN_FORCE` or `OF_CASE`."""
    return list(map(_revision, store.catalogue.query(query, values)))


def by_case(store: Store, query: str, track: str, case: Case | None) -> dict[int, list[Revision]]:
    """By case id, the revisions of a query whose one value is a track: of one case, or of all."""
    query += f" AND s.case_id = {case.id:d}" if case else ""
    found: dict[int, list[Revision]] = {}
    for row in store.catalogue.query(query, [track]):
        found.setdefault(row["case_id"], []).append(_revision(row))
    return found


def _revision(row: sqlite3.Row) -> Revision:
    saved = {name: row[name] for name in _PLAIN}
    saved |= {name: bool(row[name]) for name in ("is_reference", "with_previous")}
    saved |= {name: json.loads(row[name]) for name in ("marks", "inherited")}
    saved["timeline"] = json.loads(row["spans"])
    saved["judged"] = row["judged"] and json.loads(row["judged"])
    return Revision.decoded(saved, duration_s=row["duration_s"])
