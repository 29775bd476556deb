"""The audit log: a database of its own, so that writing it never holds up the catalogue."""

import logging
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Any

from trocar.errors import LibraryError, TrocarError
from trocar.store.database import Database

MOST_HELD = 100_000  # events kept in memory while the log cannot be written
_GATHER_S = 0.2  # a write costs as much for many events as for one
_BATCH = 5000
_COLUMNS = "time, user, action, alias, detail, interface"
_APPEND_ONLY = "BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END"
_SCHEMA = (
    """CREATE TABLE events (
        time TEXT NOT NULL,  -- ISO 8601 in UTC, to the microsecond
        user TEXT NOT NULL COLLATE NOCASE,
        action TEXT NOT NULL,
        alias TEXT,  -- null for an event of no one case
        detail TEXT NOT NULL,
        interface TEXT NOT NULL
    )""",
    "CREATE INDEX by_time ON events (time)",
    "CREATE INDEX by_user ON events (user, time)",
    "CREATE INDEX by_action ON events (action, time)",
    "CREATE INDEX by_alias ON events (alias, time)",
    f"CREATE TRIGGER never_changed BEFORE UPDATE ON events {_APPEND_ONLY}",
    f"CREATE TRIGGER never_shortened BEFORE DELETE ON events {_APPEND_ONLY}",
)

Row = tuple[Any, ...]  # the fields of an `Event`, in order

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


@dataclass(frozen=True, slots=True)
class EventFilter:
    """Which events to read. An empty text asks for nothing, and times are spelt as in the log."""

    user: str = ""
    action: str = ""
    alias: str = ""
    since: str = ""
    before: str = "9999"


class AuditLog(Database):
    """Events that are only ever added, by any number of threads and processes.

    A log that cannot be written stops no work: the events are held in memory, with a warning, and
    go in with the next that can be written.
    """

    wait_for_writer_s = 10

    def __init__(self, file: Path) -> None:
        super().__init__(file)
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
        time.sleep(_GATHER_S)
        with self._writing:
            self._writer_due.release()  # whatever comes from now on needs another thread
            self._write_held()

    def _write_held(self) -> None:
        # Before there is a library, a file here would keep one from being made.
        if not self._held or not (self.file.parent / "locks").is_dir():
            return
        events = list(self._held)
        statement = f"INSERT INTO events ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)"
        try:
            self._insert(statement, map(astuple, events))
        except LibraryError as error:
            if not self.fault:
                _log.warning("What is done now is not being recorded: %s.", error)
            self.fault = str(error)
        else:
            self.fault = None
            for _ in events:
                self._held.popleft()

    def latest(self, wanted: EventFilter, count: int, *, skip: int = 0) -> list[Event]:
        """The newest events that fit, but for the `skip` newest of all. Oldest first."""
        source, values = _matching(wanted)
        order = "ORDER BY time DESC, rowid DESC LIMIT ? OFFSET ?"
        rows = self._read(f"SELECT {_COLUMNS} FROM {source} {order}", [*values, count, skip])
        return [Event(*row) for row in reversed(rows)]

    def rows(self, wanted: EventFilter) -> Iterator[list[Row]]:
        """Every event that fits, oldest first, in batches: one long read would hold writers up."""
        since, row_id = wanted.since, 0
        while True:
            source, values = _matching(replace(wanted, since=since))
            query = f"SELECT {_COLUMNS}, rowid FROM {source} AND (time > ? OR rowid > ?)"
            found = self._read(
                f"{query} ORDER BY time, rowid LIMIT {_BATCH}", [*values, since, row_id]
            )
            if not found:
                return
            yield [row[:-1] for row in found]
            since, row_id = found[-1][0], found[-1][-1]

    def users(self) -> list[str]:
        return [row[0] for row in self._read("SELECT DISTINCT user FROM events ORDER BY user")]

    def merge(self, rows: Sequence[Row]) -> None:
        """Add those of another log's events that this one lacks."""
        statement = f"""
            INSERT INTO events ({_COLUMNS}) SELECT ?, ?, ?, ?, ?, ? WHERE NOT EXISTS (
                SELECT 1 FROM events INDEXED BY by_alias
                WHERE time = ? AND user = ? AND action = ? AND alias IS ? AND detail = ?
            )
        """
        self._insert(statement, ((*row, *row[:5]) for row in rows))

    def faults(self) -> list[str]:
        """What is wrong with the log, if anything."""
        try:
            found = [row[0] for row in self._read("PRAGMA quick_check(1)") if row[0] != "ok"]
        except LibraryError as error:
            return [str(error)]
        return [self.fault] if self.fault else [f"the audit log: {line}" for line in found]

    def _read(self, sql: str, values: Sequence[object] = ()) -> list[sqlite3.Row]:
        self.flush()
        if not self.file.exists():
            return []
        with self._opened():
            return self.query(sql, values)

    def _insert(self, statement: str, rows: Iterable[Row]) -> None:
        with self._opened(), self.writing() as db:
            db.executemany(statement, rows)

    @contextmanager
    def _opened(self) -> Iterator[None]:
        """For one use, so that a running server follows if the file is lost or put back."""
        try:
            if not self.file.exists():
                self.file.touch(mode=0o600)
            with closing(self):
                yield
        except (TrocarError, OSError) as error:
            raise LibraryError(f"the audit log cannot be used ({error})") from error

    def _upgrade(self, db: sqlite3.Connection) -> None:
        # Keeping the journal's file halves the waits for the disk in each write.
        db.execute("PRAGMA journal_mode = PERSIST")
        db.execute("PRAGMA synchronous = NORMAL")
        self._create(db, _SCHEMA, format=1)


def _matching(wanted: EventFilter) -> tuple[str, list[str]]:
    """The table with a WHERE clause, and its values. The narrowest index that applies is used."""
    columns = {"alias": wanted.alias, "user": wanted.user, "action": wanted.action}
    equal = {column: value for column, value in columns.items() if value}
    conditions = [*(f"{column} = ?" for column in equal), "time >= ?", "time < ?"]
    source = f"events INDEXED BY by_{next(iter(equal), 'time')} WHERE {' AND '.join(conditions)}"
    return source, [*equal.values(), wanted.since, wanted.before]
