"""Format 13: the author of each label, note, box and field. Earlier work has none."""

import sqlite3

_COLUMNS = {
    "label_revisions": ["author"],
    "notes": ["author", "saved_at"],
    "boxes": ["author", "saved_at"],
    "case_fields": ["author", "saved_at"],
}


def upgrade(db: sqlite3.Connection) -> None:
    for table, columns in _COLUMNS.items():
        for column in columns:
            db.execute(f"ALTER TABLE {table} ADD COLUMN {column} TEXT NOT NULL DEFAULT ''")
    # JSON: by author, the stretches that others had labelled and the revision kept.
    db.execute("ALTER TABLE label_revisions ADD COLUMN inherited TEXT NOT NULL DEFAULT '{}'")
