"""Adding, listing and removing users, and changing their roles."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from trocar.errors import UsageError
from trocar.library.accounts.addresses import replace_token, server_url
from trocar.library.accounts.names import checked_name, folded
from trocar.library.audit.events import record
from trocar.roles import OWNER, ROLES, SHARED_USERS, Role, User
from trocar.store import Store
from trocar.store.accounts import Account

INVITATION_DAYS = 7


@dataclass(frozen=True, slots=True)
class Admission:
    """A user's way in: an invitation's `url`, or a bearer `token`. It cannot be shown again."""

    name: str
    role: Role
    is_new: bool
    url: str | None = None
    token: str | None = None


def users(store: Store, *, shared: bool = False) -> list[Account]:
    """The named users, by name. With `shared`, the shared addresses that still work instead."""
    if not store.accounts.file.exists():
        unused = [Account(one.name, one.role, False, False, None, None) for one in SHARED_USERS]
        return unused if shared else []
    return [
        one for one in store.accounts.all() if (User(one.name, one.role) in SHARED_USERS) == shared
    ]


def add_user(
    store: Store, name: str, *, role: Role, token: bool = False, exist_ok: bool = True
) -> Admission:
    """Add a user, with an invitation to choose a password, or with a bearer `token` for scripts.

    An invitation works once, within 7 days. A user who exists gets `role`, and a new invitation or
    token in place of their last: that is how a forgotten password is reset. The old one works
    until the invitation is used.
    """
    name, role = checked_name(name), _checked_role(role)
    with _changing(store):
        accounts, earlier = store.accounts, store.accounts.user(folded(name))
        if earlier and not exist_ok:
            raise UsageError(f"there is a user called {earlier.name!r} already")
        user = User(earlier.name if earlier else name, role)
        accounts.save(user, folded=folded(name))
        if token:
            accounts.revoke_all(user, "token")
            way_in = {"token": accounts.issue(user, "token")}
        else:
            accounts.revoke_all(user, "invitation")
            secret = accounts.issue(user, "invitation", lasts_s=INVITATION_DAYS * 24 * 3600)
            # After the #, a secret reaches no proxy's log and no mail server's link checker.
            way_in = {"url": f"{server_url(store)}invitation#{secret}"}
    _record_role(store, user, earlier)
    record(store, "access", f"gave {user.name} {'a token' if token else 'an invitation'}")
    return Admission(user.name, role, is_new=earlier is None, **way_in)


def set_role(store: Store, name: str, *, role: Role) -> None:
    """Make a user an "admin", an "editor" or a "viewer". It holds at once, on a running server."""
    with _changing(store):
        earlier = _named(store, name)
        if earlier in SHARED_USERS:
            raise UsageError(f"the role of the {earlier.name} address cannot be changed")
        user = User(earlier.name, _checked_role(role))
        store.accounts.save(user, folded=folded(name))
    _record_role(store, user, earlier)


def remove_user(store: Store, name: str) -> None:
    """End a user's access at once. Their labels and their events in the audit log stay.

    The names "owner" and "read-only" withdraw the shared addresses.
    """
    with _changing(store):
        user = _named(store, name)
        store.accounts.remove(user)
    if user in SHARED_USERS:
        record(store, "access", f"withdrew the {user.name} address")
        with store.accounts.writing():
            replace_token(store, user)
    else:
        record(store, "access", f"removed the user {user.name}")


@contextmanager
def _changing(store: Store) -> Iterator[None]:
    """A transaction that is undone if it leaves no admin who can get in."""

    def has_admin() -> bool:
        return any(
            one.role == "admin" and (one.has_password or one.has_token or one.name == OWNER.name)
            for one in store.accounts.all()
        )

    Store.claim(store.folder)
    store.accounts.create()
    with store.accounts.writing():
        had_admin = has_admin()
        yield
        if had_admin and not has_admin():
            raise UsageError(
                "that would leave no admin who can sign in; first make someone else an admin, "
                "and let them choose their password"
            )


def _named(store: Store, name: str) -> User:
    if user := store.accounts.user(folded(name)):
        return user
    raise UsageError(f"there is no user {name!r:.80}")


def _checked_role(role: Role) -> Role:
    if role not in ROLES:
        raise UsageError(f"a role is admin, editor or viewer, not {role!r}")
    return role


def _record_role(store: Store, user: User, earlier: User | None) -> None:
    if earlier is None:
        record(store, "access", f"added the user {user.name} as {user.role}")
    elif earlier != user:
        record(store, "access", f"changed {user.name} from {earlier.role} to {user.role}")
