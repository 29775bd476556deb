"""An SQLite file that threads and processes share."""

import sqlite3
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from trocar.errors import LibraryError, require_known_format
from trocar.store.migrations import format_of


class Database(ABC):
    """A connection for each thread, and transactions. SQLite's errors become `LibraryError`."""

    wait_for_writer_s = 60

    def __init__(self, file: Path) -> None:
        self.file = file
        self._per_thread = threading.local()

    def query(self, sql: str, values: Sequence[Any] | Mapping[str, Any] = ()) -> list[sqlite3.Row]:
        """Run one statement, and return its rows. Outside `writing`, it is its own transaction."""
        with explained(self.file):
            return self._connection().execute(sql, values).fetchall()

    execute = query  # for statements that write

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A transaction that keeps other writers out. Inside another, it is part of that one."""
        with explained(self.file):
            db = self._connection()
            if db.in_transaction:
                yield db
                return
            db.execute("BEGIN IMMEDIATE")
            with db:
                yield db

    def close(self) -> None:
        """Close this thread's connection. The next statement opens another."""
        if db := vars(self._per_thread).pop("db", None):
            db.close()

    @abstractmethod
    def _upgrade(self, db: sqlite3.Connection) -> None:
        """Bring the file to the present format, or raise. It runs for each new connection."""

    def _create(self, db: sqlite3.Connection, statements: Iterable[str], *, format: int) -> None:
        """Fill a database that is still empty. Raises if a later Trocar wrote it."""
        require_known_format(self.file, self.file.stem, found := format_of(db), newest=format)
        if found:
            return
        db.execute("BEGIN IMMEDIATE")
        with db:
            if not format_of(db):  # another process may have come first
                for statement in (*statements, f"PRAGMA user_version = {format}"):
                    db.execute(statement)

    def _connection(self) -> sqlite3.Connection:
        db: sqlite3.Connection | None = getattr(self._per_thread, "db", None)
        if db is None:
            if not self.file.exists():
                raise LibraryError(f"there is no library at {self.file.parent}", code="no_library")
            db = sqlite3.connect(self.file, timeout=self.wait_for_writer_s, isolation_level=None)
            db.row_factory = sqlite3.Row
            db.execute("PRAGMA foreign_keys = ON")
            db.execute("PRAGMA secure_delete = ON")
            try:
                self._upgrade(db)
            except BaseException:
                db.close()
                raise
            self._per_thread.db = db
        return db


@contextmanager
def explained(file: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
        raise  # faults of the code, not of the disk
    except sqlite3.DatabaseError as error:
        raise LibraryError(f"{file}: {error}") from error
