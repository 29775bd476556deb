"""The audit log: a database of its own, so that writing it never holds up the catalogue."""

import logging
import sqlite3
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from trocar.errors import LibraryError

MOST_HELD = 100_000  # events kept in memory while the log cannot be written
_WAIT_FOR_WRITER_S = 10
_COLUMNS = "time, user, action, alias, detail, interface"
_SCHEMA = """
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS events (
        time TEXT NOT NULL,  -- ISO 8601 in UTC, to the microsecond
        user TEXT NOT NULL COLLATE NOCASE,
        action TEXT NOT NULL,
        alias TEXT NOT NULL,  -- empty for an event of no one case
        detail TEXT NOT NULL,
        interface TEXT NOT NULL
    );
    CREATE INDEX IF NOT EXISTS by_time ON events (time);
    CREATE INDEX IF NOT EXISTS by_user ON events (user, time);
    CREATE INDEX IF NOT EXISTS by_action ON events (action, time);
    CREATE INDEX IF NOT EXISTS by_alias ON events (alias, time);
    CREATE TRIGGER IF NOT EXISTS never_changed BEFORE UPDATE ON events
        BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;
    CREATE TRIGGER IF NOT EXISTS never_shortened BEFORE DELETE ON events
        BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;
    PRAGMA user_version = 1;
    COMMIT;
"""

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Event:
    """One thing that one user did. It holds no name of a case or a file, and no typed text."""

    time: str
    """ISO 8601, in UTC."""
    user: str
    action: str
    case: str | None
    """The case's alias."""
    detail: str
    interface: str


class AuditLog:
    """Events that are only ever added, by any number of threads and processes.

    A log that cannot be written stops no work: the events are held in memory, with a warning, and
    go in with the next that can be written.
    """

    def __init__(self, file: Path) -> None:
        self.file = file
        self.fault: str | None = None
        """Why the last write failed, if it did."""
        self._held: deque[Event] = deque()
        self._writing = threading.Lock()
        self._writer_due = threading.Lock()

    def append(self, events: Iterable[Event], *, wait: bool = True) -> None:
        """Add events. Without `wait` a thread writes them, with any others that have come."""
        if len(self._held) < MOST_HELD:
            self._held.extend(events)
        if wait:
            self.flush()
        elif self._writer_due.acquire(blocking=False):
            threading.Thread(target=self._write_behind, name="audit log", daemon=False).start()

    def flush(self) -> None:
        with self._writing:
            self._write_held()

    def _write_behind(self) -> None:
        with self._writing:
            self._writer_due.release()  # whatever comes from now on needs another thread
            self._write_held()

    def _write_held(self) -> None:
        # Before there is a library, a file here would keep one from being made.
        if not self._held or not (self.file.parent / "locks").is_dir():
            return
        events = list(self._held)
        try:
            with self._connected(create=True) as db, db:
                db.executemany(
                    f"INSERT INTO events ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)", map(_row, events)
                )
        except LibraryError as error:
            if not self.fault:
                _log.warning("What is done now is not being recorded: %s.", error)
            self.fault = str(error)
        else:
            self.fault = None
            for _ in events:
                self._held.popleft()

    def newest(self, limit: int, equal: Mapping[str, str] = {}) -> list[Event]:
        """The latest events whose columns have these values."""
        self.flush()
        if not self.file.exists():
            return []
        where = " AND ".join([*(f"{column} = ?" for column in equal), "1"])
        query = f"SELECT {_COLUMNS} FROM events WHERE {where} ORDER BY time DESC LIMIT ?"
        with self._connected() as db:
            rows = db.execute(query, [*equal.values(), limit]).fetchall()
        return [
            Event(t, user, action, alias or None, *rest) for t, user, action, alias, *rest in rows
        ]

    @contextmanager
    def _connected(self, *, create: bool = False) -> Iterator[sqlite3.Connection]:
        try:
            if create and not self.file.exists():
                self.file.touch(mode=0o600)
            with closing(sqlite3.connect(self.file, timeout=_WAIT_FOR_WRITER_S)) as db:
                if not db.execute("PRAGMA user_version").fetchone()[0]:
                    db.executescript(_SCHEMA)
                yield db
        except (sqlite3.DatabaseError, OSError) as error:
            cause = getattr(error, "strerror", None) or error
            raise LibraryError(f"the audit log cannot be used ({cause})") from error


def _row(event: Event) -> tuple[str, ...]:
    return event.time, event.user, event.action, event.case or "", event.detail, event.interface
