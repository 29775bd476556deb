"""Format 4: out-of-body views that were found by colour alone are looked for again."""

import sqlite3


def upgrade(db: sqlite3.Connection) -> None:
    db.execute("DELETE FROM outside_surveys")
