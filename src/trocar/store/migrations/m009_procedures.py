"""Format 9: a model for each procedure, and how familiar each case looks to each of them."""

import sqlite3
from collections.abc import Iterable

from trocar.store.migrations.m002_change_log import log_changes


def upgrade(db: sqlite3.Connection) -> None:
    db.execute("DROP INDEX one_active_model_a_task")
    db.execute("ALTER TABLE models ADD COLUMN procedure TEXT")  # NULL: it serves every case
    named = db.execute("SELECT value FROM case_fields WHERE name = 'procedure'")
    name = procedure_of_models(value for (value,) in named)
    db.execute("UPDATE models SET procedure = ? WHERE task = 'phases'", [name])
    # A case with no row for a model was there before recognition, and has that model's results.
    db.execute(
        "CREATE TABLE case_models ("
        "case_id INTEGER NOT NULL REFERENCES cases (id) ON DELETE CASCADE, "
        "model_id TEXT NOT NULL REFERENCES models (id) ON DELETE CASCADE, "
        "familiarity REAL NOT NULL, has_results INTEGER NOT NULL, "
        "PRIMARY KEY (case_id, model_id)) WITHOUT ROWID"
    )
    log_changes(db, "case_models")


def procedure_of_models(names: Iterable[str]) -> str:
    """What format 1's phase models are of, given the cases' values of the field `procedure`."""
    distinct = set(names)
    return distinct.pop() if len(distinct) == 1 else ""
