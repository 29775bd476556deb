"""Marks of the recordings whose consent was withdrawn. A mark holds no name, path or picture."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from sqlite3 import Row

from trocar.store.store import Store


@dataclass(frozen=True, slots=True)
class Withdrawal:
    """A case that was removed because its patient withdrew consent."""

    alias: str
    withdrawn_at: str
    """ISO 8601, in UTC."""


@dataclass(frozen=True, slots=True)
class Mark:
    """What a withdrawn recording is known by.

    Lifting a withdrawal empties its mark but keeps it, or an older backup would bring it back.
    """

    withdrawal: Withdrawal
    fingerprints: list[str] = field(default_factory=list)
    """Of its files, and of every copy that has been refused."""
    motion_hashes: list[str] = field(default_factory=list)
    """One for each part, in base 64."""


def marks(store: Store) -> list[Mark]:
    """Oldest first, with the empty ones."""
    return [
        Mark(_withdrawal(row), _fingerprints(store, row["id"]), json.loads(row["motion_hashes"]))
        for row in store.catalogue.query("SELECT * FROM withdrawals ORDER BY withdrawn_at")
    ]


def in_force(store: Store) -> list[Withdrawal]:
    """Oldest first."""
    query = """
        SELECT alias, withdrawn_at FROM withdrawals
        WHERE id IN (SELECT withdrawal_id FROM withdrawn_files) ORDER BY withdrawn_at
    """
    return list(map(_withdrawal, store.catalogue.query(query)))


def of_file(store: Store, fingerprint: str) -> Withdrawal | None:
    query = """
        SELECT alias, withdrawn_at FROM withdrawals JOIN withdrawn_files ON id = withdrawal_id
        WHERE fingerprint = ?
    """
    return next(map(_withdrawal, store.catalogue.query(query, [fingerprint])), None)


def add(store: Store, mark: Mark) -> None:
    """Keep a mark, unless the library has it already or has lifted it."""
    with store.catalogue.writing() as db:
        if db.execute(
            "INSERT OR IGNORE INTO withdrawals (alias, withdrawn_at, motion_hashes) "
            "VALUES (?, ?, ?)",
            [mark.withdrawal.alias, mark.withdrawal.withdrawn_at, json.dumps(mark.motion_hashes)],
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
    return Withdrawal(row["alias"], row["withdrawn_at"])


def _fingerprints(store: Store, withdrawal_id: int) -> list[str]:
    query = "SELECT fingerprint FROM withdrawn_files WHERE withdrawal_id = ? ORDER BY fingerprint"
    return [row[0] for row in store.catalogue.query(query, [withdrawal_id])]
