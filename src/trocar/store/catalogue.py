"""The library's SQLite database, shared by threads and processes."""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from trocar.errors import InputError, LibraryError, UsageError
from trocar.files import atomically
from trocar.store import migrations
from trocar.store.database import Database, explained


class Catalogue(Database):
    """A connection to the catalogue for each thread. Opening it migrates an older format.

    It uses a rollback journal: a write-ahead log keeps erased rows, and needs free disk to be read.
    """

    def __init__(self, file: Path) -> None:
        super().__init__(file)
        self._watcher: sqlite3.Connection | None = None
        self._watching = threading.Lock()

    @staticmethod
    @contextmanager
    def creating(file: Path) -> Iterator["Catalogue"]:
        """An empty catalogue, which appears at `file` once the block has filled it."""
        with atomically(file) as draft, explained(file):
            draft.touch(mode=0o600)
            with closing(sqlite3.connect(draft)) as db:
                migrations.create(db)
            with closing(Catalogue(draft)) as catalogue:
                yield catalogue

    @contextmanager
    def savepoint(self, *, dry_run: bool = False) -> Iterator[None]:
        """A part of a transaction that is undone on bad input, and always in a `dry_run`."""
        with self.writing() as db:
            db.execute("SAVEPOINT part")
            try:
                yield
            except (InputError, UsageError):
                db.execute("ROLLBACK TO part")
                db.execute("RELEASE part")
                raise
            if dry_run:
                db.execute("ROLLBACK TO part")
            db.execute("RELEASE part")

    @property
    def is_writing(self) -> bool:
        """Whether this thread is in a transaction, which may yet be rolled back."""
        return self._connection().in_transaction

    @property
    def revision(self) -> int:
        """Differs after any change, by any thread or process."""
        # SQLite counts the commits of other connections, so this one is never written through.
        with self._watching, explained(self.file):
            if self._watcher is None:
                self._connection()  # which finds the library, and upgrades it
                self._watcher = sqlite3.connect(
                    self.file, timeout=self.wait_for_writer_s, check_same_thread=False
                )
            return int(self._watcher.execute("PRAGMA data_version").fetchall()[0][0])

    def changed_since(self, mark: int | None) -> tuple[int, set[int] | None]:
        """A mark for next time, and the ids of the cases added, changed or removed since `mark`.

        With no mark, any may have: that is None. Triggers keep the log, so no writer can forget to.
        """
        if mark is not None:
            rows = self.query("SELECT number, case_id FROM case_changes WHERE number > ?", [mark])
            numbers = (row["number"] for row in rows)
            return max(numbers, default=mark), {row["case_id"] for row in rows}
        return self.query("SELECT coalesce(max(number), 0) FROM case_changes")[0][0], None

    def setting(self, name: str, default: Any = None) -> Any:
        rows = self.query("SELECT value FROM settings WHERE name = ?", [name])
        return json.loads(rows[0]["value"]) if rows else default

    def set_setting(self, name: str, value: object) -> None:
        self.execute("REPLACE INTO settings (name, value) VALUES (?, ?)", [name, json.dumps(value)])

    def compact(self) -> None:
        """Rewrite the file: rows that were moved between pages can outlast their deletion."""
        self.execute("VACUUM")

    def faults(self) -> list[str]:
        """What SQLite finds wrong with the database."""
        broken = [row[0] for row in self.query("PRAGMA integrity_check") if row[0] != "ok"]
        strays = {row["table"] for row in self.query("PRAGMA foreign_key_check")}
        return broken + [f"rows of {table} belong to nothing" for table in sorted(strays)]

    def _upgrade(self, db: sqlite3.Connection) -> None:
        found, known = migrations.format_of(db), migrations.FORMAT_VERSION
        if found > known:
            raise LibraryError(
                f"{self.file.parent} is in library format {found}, and this Trocar knows formats "
                f"up to {known}; upgrade Trocar to open it"
            )
        if found < 1:
            raise LibraryError(f"{self.file} is not a Trocar catalogue")
        try:
            migrations.migrate(db)
        except sqlite3.OperationalError as error:
            raise LibraryError(
                f"{self.file.parent} could not be upgraded from library format {found} to {known}, "
                f"and has lost nothing: {error}"
            ) from error
