"""Users and their credentials: a database of its own, which backups leave out."""

import hashlib
import secrets
import sqlite3
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from trocar.labels.words import natural_key
from trocar.permissions import create_private
from trocar.roles import SHARED_USERS, Role, User
from trocar.store.database import Database

# A `browser` lets nobody in. It shows that a browser has signed in as that user before.
Kind = Literal["address", "token", "session", "invitation", "browser"]

_SCHEMA = (
    """CREATE TABLE users (
        name TEXT PRIMARY KEY,
        folded TEXT NOT NULL UNIQUE,  -- the same for every way of typing the name
        role TEXT NOT NULL,
        password_hash TEXT,
        signed_in_s REAL
    )""",
    """CREATE TABLE credentials (
        hash BLOB PRIMARY KEY,  -- SHA-256 of a random secret, which is not kept
        user TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
        kind TEXT NOT NULL,
        used_s REAL NOT NULL,
        expires_s REAL
    ) WITHOUT ROWID""",
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    *(
        f"INSERT INTO users (name, folded, role) VALUES ('{one.name}', '{one.name}', '{one.role}')"
        for one in SHARED_USERS
    ),
)
_UNEXPIRED = "(expires_s IS NULL OR expires_s > :now)"
_ACCOUNTS = f"""
    SELECT name, role, password_hash IS NOT NULL, coalesce(max(kind = 'token'), 0),
        max(CASE kind WHEN 'invitation' THEN expires_s END), signed_in_s
    FROM users LEFT JOIN credentials ON user = name AND {_UNEXPIRED}
    GROUP BY name
"""
_CREDENTIAL = f"""
    SELECT name, role, kind, used_s FROM credentials JOIN users ON user = name
    WHERE hash = :hash AND {_UNEXPIRED}
"""


@dataclass(frozen=True, slots=True)
class Account:
    """A user, and their ways in. Times are seconds since 1970."""

    name: str
    role: Role
    has_password: bool
    has_token: bool
    invited_until_s: float | None
    """When their invitation expires, if they have one that is unused."""
    signed_in_s: float | None
    """When they last signed in."""


@dataclass(frozen=True, slots=True)
class Credential:
    """What a secret proves."""

    user: User
    kind: Kind
    used_s: float


class Accounts(Database):
    """Nothing is cached, so a change by any process holds from the next question on."""

    def __init__(self, library_folder: Path) -> None:
        super().__init__(library_folder / "accounts.sqlite")

    def create(self) -> None:
        """Make the file, if there is none."""
        with suppress(FileExistsError):
            create_private(self.file)

    def all(self) -> list[Account]:
        rows = self.query(_ACCOUNTS, {"now": time.time()})
        accounts = (
            Account(name, role, bool(has_password), bool(has_token), *times)
            for name, role, has_password, has_token, *times in rows
        )
        return sorted(accounts, key=lambda account: natural_key(account.name))

    def user(self, folded: str) -> User | None:
        rows = self.query("SELECT name, role FROM users WHERE folded = ?", [folded])
        return User(*rows[0]) if rows else None

    def save(self, user: User, *, folded: str) -> None:
        """Add a user, or change their role."""
        self.execute(
            "INSERT INTO users (name, folded, role) VALUES (?, ?, ?) "
            "ON CONFLICT (folded) DO UPDATE SET role = excluded.role",
            [user.name, folded, user.role],
        )

    def remove(self, user: User) -> None:
        self.execute("DELETE FROM users WHERE name = ?", [user.name])

    def password_hash(self, user: User) -> str | None:
        rows = self.query("SELECT password_hash FROM users WHERE name = ?", [user.name])
        return rows[0][0] if rows else None

    def set_password_hash(self, user: User, password_hash: str) -> None:
        self.execute(
            "UPDATE users SET password_hash = ? WHERE name = ?", [password_hash, user.name]
        )

    def note_sign_in(self, user: User) -> None:
        self.execute("UPDATE users SET signed_in_s = ? WHERE name = ?", [time.time(), user.name])

    def issue(
        self, user: User, kind: Kind, *, lasts_s: float | None = None, secret: str | None = None
    ) -> str:
        """Keep the hash of a user's secret, and return the secret: a new one unless given."""
        secret, now = secret or new_secret(), time.time()
        with self.writing():
            self.execute("DELETE FROM credentials WHERE expires_s <= ?", [now])
            self.execute(
                "INSERT INTO credentials VALUES (?, ?, ?, ?, ?)",
                [_hashed(secret), user.name, kind, now, None if lasts_s is None else now + lasts_s],
            )
        return secret

    def credential(self, secret: str) -> Credential | None:
        """None if the secret is unknown, revoked or expired."""
        rows = self.query(_CREDENTIAL, {"hash": _hashed(secret), "now": time.time()})
        return Credential(User(*rows[0][:2]), *rows[0][2:]) if rows else None

    def note_use(self, secret: str) -> None:
        self.execute(
            "UPDATE credentials SET used_s = ? WHERE hash = ?", [time.time(), _hashed(secret)]
        )

    def revoke(self, secret: str) -> None:
        self.execute("DELETE FROM credentials WHERE hash = ?", [_hashed(secret)])

    def revoke_all(self, user: User, *kinds: Kind) -> None:
        for kind in kinds:
            self.execute("DELETE FROM credentials WHERE user = ? AND kind = ?", [user.name, kind])

    @property
    def server_url(self) -> str | None:
        """Where the web app was last served."""
        rows = self.query("SELECT value FROM settings WHERE name = 'server_url'")
        return rows[0][0] if rows else None

    def set_server_url(self, url: str) -> None:
        if url != self.server_url:  # so that a server starts on a full disk
            self.execute("REPLACE INTO settings VALUES ('server_url', ?)", [url])

    def _upgrade(self, db: sqlite3.Connection) -> None:
        self._create(db, _SCHEMA, format=1)


def new_secret() -> str:
    return secrets.token_hex(24)  # no sign that a mail program or a double click would stop at


def _hashed(secret: str) -> bytes:
    return hashlib.sha256(secret.encode(errors="surrogatepass")).digest()
