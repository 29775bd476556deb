"""Format 11: the names that cases had, and of each model its renamed phases and its predecessor."""

import sqlite3


def upgrade(db: sqlite3.Connection) -> None:
    db.execute(
        "CREATE TABLE former_names ("
        "case_id INTEGER NOT NULL REFERENCES cases (id) ON DELETE CASCADE, "
        "name TEXT NOT NULL, PRIMARY KEY (case_id, name)) WITHOUT ROWID"
    )
    db.execute("ALTER TABLE models ADD COLUMN renamed TEXT NOT NULL DEFAULT '{}'")  # JSON
    db.execute("ALTER TABLE models ADD COLUMN replaced TEXT")
