"""An admin's routes for users and the shared addresses."""

from dataclasses import dataclass

from fastapi import APIRouter
from pydantic import Field

from trocar.library.accounts.addresses import renew_address
from trocar.library.accounts.users import INVITATION_DAYS, Admission
from trocar.roles import VIEWER, Role
from trocar.store.accounts import Account
from trocar.web.dependencies import Owner
from trocar.web.schemas import Body

for_admins = APIRouter(prefix="/api")


class RoleBody(Body):
    role: Role


class NewUser(RoleBody):
    name: str = Field(max_length=1000)
    token: bool = Field(False, description="A bearer token, in place of an invitation.")
    exist_ok: bool = Field(False, description="Gives a user who exists a new invitation or token.")


@dataclass(frozen=True, slots=True)
class People:
    users: list[Account]
    addresses: list[Account]  # the shared ones that have not been withdrawn
    invitation_days: int = INVITATION_DAYS


@for_admins.get("/users")
def users(owner: Owner) -> People:
    """The named users, and the shared addresses."""
    return People(owner.library.users(), owner.library.users(shared=True))


@for_admins.post("/users")
def add_user(owner: Owner, body: NewUser) -> Admission:
    """Add a user, with an invitation or with a bearer token for scripts."""
    return owner.library.add_user(
        body.name, role=body.role, token=body.token, exist_ok=body.exist_ok
    )


@for_admins.patch("/users/{name}", status_code=204)
def set_role(owner: Owner, name: str, body: RoleBody) -> None:
    """Change a user's role. It holds at once."""
    owner.library.set_role(name, role=body.role)


@for_admins.delete("/users/{name}", status_code=204)
def remove_user(owner: Owner, name: str) -> None:
    """The names `owner` and `read-only` withdraw the shared addresses."""
    owner.library.remove_user(name)


@for_admins.post("/sharing/address", status_code=204)
def renew_read_only_address(owner: Owner) -> None:
    """Make the read-only address anew, even if it was withdrawn. The one before stops working."""
    renew_address(owner.library.store, VIEWER)
