"""The two shared addresses: the owner's, and the read-only one.

Their tokens are in `access.json` as they are, since the server prints them at every start. Each
works for as long as its user is among the accounts.
"""

import json

from trocar.errors import LibraryError
from trocar.files import atomically
from trocar.library.audit.events import record
from trocar.permissions import create_private
from trocar.roles import OWNER, SHARED_USERS, VIEWER, User
from trocar.store import Store
from trocar.store.accounts import new_secret

DEFAULT_URL = "http://127.0.0.1:8765/"
_FILE = "access.json"
_KEYS = {OWNER: "owner", VIEWER: "viewer"}


def open_addresses(store: Store, server_url: str, *, renew: bool = False) -> None:
    """Let in the tokens of `access.json`, as a server starts. `renew` makes both anew."""
    accounts = store.accounts
    accounts.create()
    with accounts.writing():
        accounts.set_server_url(server_url)
        if renew or not (store.folder / _FILE).exists():
            _write(store, {user: new_secret() for user in SHARED_USERS})
        for user, token in _read(store).items():
            if renew:
                accounts.save(user, folded=user.name)
            if accounts.user(user.name) and not accounts.credential(token):
                accounts.revoke_all(user, "address")
                accounts.issue(user, "address", secret=token)
    if renew:
        record(store, "access", "made both shared addresses anew")


def server_url(store: Store) -> str:
    """Where the web app was last served, as its users reach it."""
    return store.accounts.server_url or DEFAULT_URL


def shared_token(store: Store, user: User) -> str | None:
    """The token of a shared address, or None if it was withdrawn."""
    return _read(store)[user] if store.accounts.user(user.name) else None


def shared_url(store: Store, user: User) -> str | None:
    token = shared_token(store, user)
    return token and f"{server_url(store)}?token={token}"


def renew_address(store: Store, user: User) -> None:
    """Make a shared address anew, even a withdrawn one. The one before stops working."""
    accounts = store.accounts
    with accounts.writing():
        accounts.save(user, folded=user.name)
        accounts.revoke_all(user, "address")
        accounts.issue(user, "address", secret=replace_token(store, user))
    record(store, "access", f"made the {user.name} address anew")


def replace_token(store: Store, user: User) -> str:
    """Put a new token in the file, so that the old one is gone even if the accounts are lost."""
    token = new_secret()
    if (store.folder / _FILE).exists():
        _write(store, _read(store) | {user: token})
    return token


def _read(store: Store) -> dict[User, str]:
    file = store.folder / _FILE
    try:
        stored = json.loads(file.read_bytes())
        tokens = {user: stored[key].strip() for user, key in _KEYS.items()}
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise LibraryError(f"{file} is damaged", code="tokens_damaged") from error
    if not all(tokens.values()) or tokens[OWNER] == tokens[VIEWER]:
        raise LibraryError(f"{file} needs two different tokens", code="tokens_damaged")
    return tokens


def _write(store: Store, tokens: dict[User, str]) -> None:
    with atomically(store.folder / _FILE) as draft:
        create_private(draft)
        draft.write_text(json.dumps({_KEYS[user]: tokens[user] for user in _KEYS}), "utf-8")
