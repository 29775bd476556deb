"""Format 2: the log of changed cases, which some format 1 libraries lack."""

import sqlite3

_LOGGED = {
    "cases": "id",
    "label_sets": "case_id",
    "case_fields": "case_id",
    "outside_surveys": "case_id",
}


def upgrade(db: sqlite3.Connection) -> None:
    db.execute(
        "CREATE TABLE IF NOT EXISTS case_changes "
        "(number INTEGER PRIMARY KEY AUTOINCREMENT, case_id INTEGER NOT NULL UNIQUE)"
    )
    for table, column in _LOGGED.items():
        log_changes(db, table, case_column=column)


def log_changes(db: sqlite3.Connection, table: str, *, case_column: str = "case_id") -> None:
    """Add the triggers that note a table's changes in the log, which has one row a case."""
    for event, row in (("INSERT", "NEW"), ("UPDATE", "NEW"), ("DELETE", "OLD")):
        db.execute(
            f"CREATE TRIGGER IF NOT EXISTS log_{table}_{event} AFTER {event} ON {table} BEGIN "
            f"DELETE FROM case_changes WHERE case_id = {row}.{case_column}; "
            f"INSERT INTO case_changes (case_id) VALUES ({row}.{case_column}); END"
        )
