"""Signing in and out, and recognising the secret that comes with a request."""

import time
from contextlib import suppress
from dataclasses import dataclass

from trocar.access import passwords
from trocar.access.throttle import Throttle
from trocar.access.visible import NotFoundError, PublicError
from trocar.actor import Actor, acting_as
from trocar.errors import LibraryError
from trocar.library.accounts.names import folded
from trocar.library.audit.events import Action, record
from trocar.roles import NOBODY, User
from trocar.store import Store
from trocar.store.accounts import Credential

IDLE_S = 3600
LONGEST_S = 24 * 3600
BROWSER_KNOWN_S = 180 * 24 * 3600
_NOTE_USE_EVERY_S = 120  # so that few requests write to the disk


class WrongPasswordError(PublicError):
    """The same error whether the name or the password is wrong."""


@dataclass(frozen=True, slots=True)
class BrowserSecrets:
    """What a browser keeps in its cookies. Either may be empty or stale."""

    session: str
    browser: str


class Sessions:
    """A server's sessions. A method that takes a password is slow: it makes a hash."""

    def __init__(self, store: Store) -> None:
        self._store, self._accounts = store, store.accounts
        self._throttle = Throttle()

    def recognise(self, secret: str) -> Credential | None:
        """What a session, token or shared address proves at this moment. It writes nothing."""
        found = self._accounts.credential(secret) if secret else None
        if found is None or found.kind not in ("session", "token", "address"):
            return None
        return None if found.kind == "session" and time.time() - found.used_s > IDLE_S else found

    def is_due_keep_alive(self, credential: Credential) -> bool:
        return credential.kind == "session" and time.time() - credential.used_s > _NOTE_USE_EVERY_S

    def keep_alive(self, secret: str) -> None:
        with suppress(LibraryError):  # a full disk does not stop people reading
            self._accounts.note_use(secret)

    def note_address_opened(self, user: User) -> None:
        self._record(user, "sign-in", "signed in by an address")

    def sign_in(self, name: str, password: str, *, held: BrowserSecrets) -> BrowserSecrets:
        """A new session, in place of the one that the browser `held`."""
        user, password_hash = self._verify(name, password, held)
        with self._accounts.writing():
            self._require_unchanged(user, password_hash)
            started = self._start(user, held)
        self._record(user, "sign-in", "signed in")
        return started

    def sign_out(self, user: User, secret: str) -> None:
        """End a session. A token or a shared address goes on working."""
        if (found := self._accounts.credential(secret)) and found.kind == "session":
            self._accounts.revoke(secret)
        self._record(user, "sign-in", "signed out")

    def invited(self, invitation: str) -> User:
        """Whom an invitation is for. Asking does not use it up."""
        found = self._accounts.credential(invitation)
        if found is None or found.kind != "invitation":
            raise NotFoundError(
                "this invitation has been used, has expired or was replaced; ask an admin for a "
                "new one"
            )
        return found.user

    def accept(self, invitation: str, password: str, *, held: BrowserSecrets) -> BrowserSecrets:
        """Use up an invitation: set the user's password, and sign them in."""
        password_hash = passwords.hash_new(password, name=self.invited(invitation).name)
        with self._accounts.writing():
            user = self.invited(invitation)  # it may have been used while the hash was made
            started = self._set_password(user, password_hash, held)
        self._record(user, "access", "chose a password by invitation")
        self._record(user, "sign-in", "signed in")
        return started

    def change_password(
        self, user: User, current: str, new: str, *, held: BrowserSecrets
    ) -> BrowserSecrets:
        """It ends all the user's sessions, and starts a new one."""
        _, current_hash = self._verify(user.name, current, held)
        new_hash = passwords.hash_new(new, name=user.name)
        with self._accounts.writing():
            self._require_unchanged(user, current_hash)
            started = self._set_password(user, new_hash, held)
        self._record(user, "access", "changed their password")
        return started

    def _verify(self, name: str, password: str, held: BrowserSecrets) -> tuple[User, str | None]:
        """The user and the hash that their password matched."""
        user = self._accounts.user(folded(name))
        # A browser that they have signed in with counts its own failures. So a stranger who keeps
        # guessing slows only other browsers.
        key = folded(name), held.browser if self._is_known(held.browser, to=user) else None
        self._throttle.attempt(key)
        password_hash = self._accounts.password_hash(user) if user else None
        if not passwords.matches(password, password_hash) or user is None:
            self._record(user, "sign-in", "failed: wrong name or password")
            raise WrongPasswordError("the name or the password is wrong")
        self._throttle.succeed(key)
        return user, password_hash

    def _require_unchanged(self, user: User, password_hash: str | None) -> None:
        """The user may have been removed, or their password reset, while it was being checked."""
        if self._accounts.password_hash(user) != password_hash:
            raise WrongPasswordError("the name or the password is wrong")

    def _is_known(self, browser: str, *, to: User | None) -> bool:
        found = self._accounts.credential(browser)
        return found is not None and (found.kind, found.user) == ("browser", to)

    def _set_password(self, user: User, password_hash: str, held: BrowserSecrets) -> BrowserSecrets:
        self._accounts.set_password_hash(user, password_hash)
        self._accounts.revoke_all(user, "invitation", "session", "browser")
        return self._start(user, held)

    def _start(self, user: User, held: BrowserSecrets) -> BrowserSecrets:
        accounts = self._accounts
        for secret in (held.session, held.browser):
            if (found := accounts.credential(secret)) and found.kind in ("session", "browser"):
                accounts.revoke(secret)
        accounts.note_sign_in(user)
        return BrowserSecrets(
            accounts.issue(user, "session", lasts_s=LONGEST_S),
            accounts.issue(user, "browser", lasts_s=BROWSER_KNOWN_S),
        )

    def _record(self, user: User | None, action: Action, detail: str) -> None:
        """An unknown name is not recorded: it may be a password, typed in the wrong box."""
        with acting_as(Actor(user.name if user else NOBODY, "web")):
            record(self._store, action, detail)
