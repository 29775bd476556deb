"""Marks of the recordings that must not come back. A mark holds no name, path or picture."""

import json
from collections.abc import Iterable
from dataclasses import astuple, dataclass, field
from sqlite3 import Row
from typing import Literal

from trocar.store.store import Store

Reason = Literal["consent", "retention"]


@dataclass(frozen=True, slots=True)
class Withdrawal:
    """A case that was erased for good: consent was withdrawn, or the retention rule was met."""

    alias: str
    withdrawn_at: str
    """ISO 8601, in UTC."""
    reason: Reason = "consent"


@dataclass(frozen=True, slots=True)
class Mark:
    """What a withdrawn recording is known by.

    Lifting a withdrawal empties its mark but keeps it, or an older backup would bring it back.
    """

    withdrawal: Withdrawal
    fingerprints: list[str] = field(default_factory=list)
    """Of its files, and of every copy that has been refused."""
    motion_hashes: list[str] = field(default_factory=list)
    """One for each part, in base 64. Without any, only exact copies are known."""


def marks(store: Store, *, with_hashes_only: bool = False) -> list[Mark]:
    """Oldest first, with the empty ones unless only those with motion hashes are wanted."""
    query = """
        SELECT *, group_concat(fingerprint, ' ') AS files FROM withdrawals
        LEFT JOIN withdrawn_files ON id = withdrawal_id WHERE NOT ? OR motion_hashes != '[]'
        GROUP BY id ORDER BY withdrawn_at
    """
    return [
        Mark(_withdrawal(row), (row["files"] or "").split(), json.loads(row["motion_hashes"]))
        for row in store.catalogue.query(query, [with_hashes_only])
    ]


def in_force(store: Store) -> list[Withdrawal]:
    """Oldest first."""
    query = """
        SELECT alias, withdrawn_at, reason FROM withdrawals
        WHERE id IN (SELECT withdrawal_id FROM withdrawn_files) ORDER BY withdrawn_at
    """
    return list(map(_withdrawal, store.catalogue.query(query)))


def of_file(store: Store, fingerprint: str) -> Withdrawal | None:
    query = """
        SELECT alias, withdrawn_at, reason FROM withdrawals
        JOIN withdrawn_files ON id = withdrawal_id
        WHERE fingerprint = ? ORDER BY reason != 'consent'
    """
    return next(map(_withdrawal, store.catalogue.query(query, [fingerprint])), None)


def add(store: Store, mark: Mark) -> None:
    """Keep a mark, unless the library has it already or has lifted it."""
    with store.catalogue.writing() as db:
        if db.execute(
            "INSERT OR IGNORE INTO withdrawals (alias, withdrawn_at, reason, motion_hashes) "
            "VALUES (?, ?, ?, ?)",
            [*astuple(mark.withdrawal), json.dumps(mark.motion_hashes)],
        ).rowcount:
            add_files(store, mark.withdrawal, mark.fingerprints)


def add_files(store: Store, withdrawal: Withdrawal, fingerprints: Iterable[str]) -> None:
    with store.catalogue.writing() as db:
        db.executemany(
            "INSERT OR IGNORE INTO withdrawn_files (fingerprint, withdrawal_id) "
            "SELECT ?, id FROM withdrawals WHERE alias = ? AND withdrawn_at = ?",
            [(one, withdrawal.alias, withdrawal.withdrawn_at) for one in fingerprints],
        )


def lift(store: Store, alias: str) -> None:
    with store.catalogue.writing() as db:
        db.execute("UPDATE withdrawals SET motion_hashes = '[]' WHERE alias = ?", [alias])
        own = "SELECT id FROM withdrawals WHERE alias = ?"
        db.execute(f"DELETE FROM withdrawn_files WHERE withdrawal_id IN ({own})", [alias])


def _withdrawal(row: Row) -> Withdrawal:
    return Withdrawal(row["alias"], row["withdrawn_at"], row["reason"])
