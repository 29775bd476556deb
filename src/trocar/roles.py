"""The roles, and the users that every library starts with."""

from dataclasses import dataclass
from typing import Literal, get_args

Role = Literal["viewer", "editor", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)  # each may do all that those before it may


@dataclass(frozen=True, slots=True)
class User:
    name: str
    role: Role


# Whoever opens one of the two addresses that the server prints.
OWNER, VIEWER = User("owner", "admin"), User("read-only", "viewer")
SHARED_USERS = (OWNER, VIEWER)
NOBODY = "nobody"  # in the audit log, someone who has not signed in
