"""Withdrawn recordings, the day each case was added, models' cases, and uploads to be erased."""

import sqlite3
from contextlib import suppress
from datetime import date
from pathlib import Path

_STATEMENTS = (
    """CREATE TABLE withdrawals (
        id INTEGER PRIMARY KEY,
        alias TEXT NOT NULL,
        withdrawn_at TEXT NOT NULL,
        motion_hashes TEXT NOT NULL,  -- JSON
        UNIQUE (alias, withdrawn_at)
    )""",
    """CREATE TABLE withdrawn_files (
        fingerprint TEXT NOT NULL,
        withdrawal_id INTEGER NOT NULL REFERENCES withdrawals (id),
        PRIMARY KEY (fingerprint, withdrawal_id)
    ) WITHOUT ROWID""",
    """CREATE TABLE training_sets (
        recording TEXT NOT NULL,  -- a hash of its fingerprint
        model_id TEXT NOT NULL,
        PRIMARY KEY (recording, model_id)
    ) WITHOUT ROWID""",
    """CREATE TABLE uploads_to_erase (
        path BLOB PRIMARY KEY,  -- within the library's folder
        modified_ns INTEGER NOT NULL
    )""",
    "ALTER TABLE cases ADD COLUMN added_on TEXT",
)


def upgrade(db: sqlite3.Connection) -> None:
    for statement in _STATEMENTS:
        db.execute(statement)
    library = Path(db.execute("PRAGMA database_list").fetchone()[2]).parent
    for case_id, fingerprint in db.execute("SELECT id, fingerprint FROM cases").fetchall():
        # Its folder is no older than the case, so nothing falls due too soon.
        day = date.today()
        with suppress(OSError):
            day = date.fromtimestamp((library / "cases" / fingerprint).stat().st_mtime)
        db.execute("UPDATE cases SET added_on = ? WHERE id = ?", [day.isoformat(), case_id])
