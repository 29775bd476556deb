"""Format 7: a case may have been judged by colour alone, with the second vote still to come."""

import sqlite3


def upgrade(db: sqlite3.Connection) -> None:
    db.execute("ALTER TABLE outside_surveys ADD COLUMN is_provisional INTEGER NOT NULL DEFAULT 0")
