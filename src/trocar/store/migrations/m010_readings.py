"""Format 10: a case records how each of its files was read. Older cases have no record yet."""

import sqlite3


def upgrade(db: sqlite3.Connection) -> None:
    db.execute("ALTER TABLE cases ADD COLUMN readings TEXT NOT NULL DEFAULT '[]'")  # JSON
