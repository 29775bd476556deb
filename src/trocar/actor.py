"""Who is acting: the author of each edit, and the user of each event in the audit log."""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Literal

Interface = Literal["python", "cli", "web"]


@dataclass(frozen=True, slots=True)
class Actor:
    """A user's name, and the interface that they came by."""

    user: str
    interface: Interface


# A context variable, since one library serves many users' requests at once.
_acting: ContextVar[Actor] = ContextVar("actor")


def local_actor(interface: Interface) -> Actor:
    """Whoever is logged in to this computer."""
    try:
        return Actor(getpass.getuser(), interface)
    except (KeyError, OSError):  # a container's user may have no name
        return Actor("local", interface)


def current_actor() -> Actor:
    return _acting.get(None) or local_actor("python")


@contextmanager
def acting_as(actor: Actor) -> Iterator[None]:
    token = _acting.set(actor)
    try:
        yield
    finally:
        _acting.reset(token)
