"""Format 14: why a recording is kept out, and what an edited note or collection began as."""

import sqlite3


def upgrade(db: sqlite3.Connection) -> None:
    db.execute("ALTER TABLE withdrawals ADD COLUMN reason TEXT NOT NULL DEFAULT 'consent'")
    db.execute("CREATE INDEX files_by_withdrawal ON withdrawn_files (withdrawal_id)")
    for table in ("notes", "collections"):
        db.execute(f"ALTER TABLE {table} ADD COLUMN origin TEXT NOT NULL DEFAULT ''")
