"""Format 6: the boxes that people drew over a case's picture, or took away."""

import sqlite3


def upgrade(db: sqlite3.Connection) -> None:
    db.execute(
        """CREATE TABLE boxes (
            case_id INTEGER NOT NULL REFERENCES cases (id) ON DELETE CASCADE,
            left_edge REAL NOT NULL,  -- the edges are fractions of the whole picture
            top_edge REAL NOT NULL,
            right_edge REAL NOT NULL,
            bottom_edge REAL NOT NULL,
            start_s REAL NOT NULL,
            end_s REAL NOT NULL,
            kind TEXT NOT NULL,  -- 'drawn', or what a detector took it for
            hides INTEGER NOT NULL,  -- 0 once it is taken away
            UNIQUE (case_id, left_edge, top_edge, right_edge, bottom_edge, start_s, end_s, kind)
        )"""
    )
