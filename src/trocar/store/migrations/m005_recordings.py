"""Recordings are known by their pictures, uploads move with the library, and joins are recorded."""

import os
import re
import sqlite3
from pathlib import Path

_UPLOAD = re.compile(r"[/\\]recordings[/\\](\d{4}-\d\d-\d\d(?:-\d+)?)[/\\]([^/\\]+)$")
_STATEMENTS = (
    "ALTER TABLE cases ADD COLUMN alias_seed TEXT",
    "CREATE INDEX cases_by_alias ON cases (coalesce(alias_seed, fingerprint))",
    "ALTER TABLE recordings ADD COLUMN rewritten TEXT",
    "ALTER TABLE recordings ADD COLUMN duration_s REAL",
    "ALTER TABLE recordings ADD COLUMN likeness TEXT",  # JSON
    "CREATE INDEX recordings_by_rewritten ON recordings (rewritten)",
    "CREATE INDEX recordings_by_duration ON recordings (duration_s)",
    """UPDATE recordings SET duration_s = (SELECT duration_s FROM cases WHERE id = case_id)
    WHERE case_id NOT IN (SELECT case_id FROM recordings WHERE position > 0)""",
    """CREATE TABLE former_cases (
        id INTEGER PRIMARY KEY,
        case_id INTEGER NOT NULL REFERENCES cases (id) ON DELETE CASCADE,
        record TEXT NOT NULL  -- JSON
    )""",
    "CREATE INDEX former_cases_by_case ON former_cases (case_id)",
)


def upgrade(db: sqlite3.Connection) -> None:
    for statement in _STATEMENTS:
        db.execute(statement)
    library = Path(db.execute("PRAGMA database_list").fetchone()[2]).parent
    rows = db.execute("SELECT rowid, path, size FROM recordings").fetchall()
    for row_id, path, size in rows:
        # The library may have been moved already, so only the end of the path tells an upload.
        if found := _UPLOAD.search(os.fsdecode(path)):
            inside = "/".join(["recordings", *found.groups()])
            if (library / inside).is_file() and (library / inside).stat().st_size == size:
                statement = "UPDATE recordings SET path = ? WHERE rowid = ?"
                db.execute(statement, [os.fsencode(inside), row_id])
