"""Numbered migrations, which bring a catalogue from an older format to the present one.

`mNNN_name.py` takes format NNN - 1 to format NNN in its `upgrade(db)`. A migration is frozen once
released, so it uses SQL and the standard library, never the rest of Trocar. A new catalogue is
made from `format_1.sql` and migrated too, so old and new libraries cannot drift apart.
"""

import pkgutil
import sqlite3
from importlib import import_module
from pathlib import Path

_BY_FORMAT = {int(module.name[1:4]): module.name for module in pkgutil.iter_modules(__path__)}
FORMAT_VERSION = max(_BY_FORMAT)


def create(db: sqlite3.Connection) -> None:
    """Fill an empty database with the tables of format 1."""
    tables = Path(__file__).with_name("format_1.sql").read_text(encoding="utf-8")
    db.executescript(f"BEGIN; {tables}; PRAGMA user_version = 1; COMMIT")


def format_of(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def migrate(db: sqlite3.Connection) -> None:
    """Run the missing migrations, each in one transaction: a kill leaves one format or the next."""
    while format_of(db) < FORMAT_VERSION:
        db.execute("BEGIN IMMEDIATE")
        with db:
            # Read again under the lock, since another process may have got here first.
            if (number := format_of(db) + 1) <= FORMAT_VERSION:
                import_module(f"{__name__}.{_BY_FORMAT[number]}").upgrade(db)
                db.execute(f"PRAGMA user_version = {number}")
