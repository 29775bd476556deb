"""Format 8: where a person has judged each label of a track whose labels may overlap."""

import sqlite3


def upgrade(db: sqlite3.Connection) -> None:
    # JSON. Earlier revisions keep NULL: each of them was given as a whole track.
    db.execute("ALTER TABLE label_revisions ADD COLUMN judged TEXT")
