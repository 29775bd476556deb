"""Routes for signing in and out, invitations, and one's own password."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Request, Response
from pydantic import Field

from trocar.access import passwords
from trocar.roles import Role
from trocar.store.accounts import Credential, Kind
from trocar.web.dependencies import Caller, SigningIn
from trocar.web.schemas import Body

for_strangers, for_anyone = APIRouter(prefix="/api"), APIRouter(prefix="/api")

Text = Annotated[str, Field(max_length=1000)]


class SignIn(Body):
    name: Text
    password: Text


class Invitation(Body):
    invitation: Text = Field(description="What follows the # of its address.")


class Acceptance(Invitation):
    password: Text


class PasswordChange(Body):
    current: Text
    new: Text


@dataclass(frozen=True, slots=True)
class Invited:
    name: str
    role: Role
    fewest_letters: int = passwords.FEWEST_LETTERS


@dataclass(frozen=True, slots=True)
class Session:
    name: str
    role: Role  # the user's own, also in the trainees' view
    kind: Kind
    is_trainee_view: bool
    fewest_letters: int = passwords.FEWEST_LETTERS


@for_strangers.post("/session", status_code=204)
async def sign_in(services: SigningIn, request: Request, response: Response, body: SignIn) -> None:
    """Sign in by name, which sets a cookie. After five wrong tries, expect status 429."""
    held = services.cookies.held(request)
    started = await services.in_turn(
        lambda: services.sessions.sign_in(body.name, body.password, held=held)
    )
    services.cookies.keep_session(response, started)


@for_strangers.post("/invitation")
def invited(services: SigningIn, body: Invitation) -> Invited:
    """Whom an invitation is for. This does not use it up."""
    user = services.sessions.invited(body.invitation)
    return Invited(user.name, user.role)


@for_strangers.put("/invitation", status_code=204)
async def accept(
    services: SigningIn, request: Request, response: Response, body: Acceptance
) -> None:
    """Use up an invitation: choose a password, and sign in."""
    held = services.cookies.held(request)
    started = await services.in_turn(
        lambda: services.sessions.accept(body.invitation, body.password, held=held)
    )
    services.cookies.keep_session(response, started)


@for_anyone.get("/session")
async def session(request: Request, caller: Caller) -> Session:
    """Who is signed in, and how. Asking does not keep a session alive."""
    credential: Credential = request.auth
    user = credential.user
    return Session(user.name, user.role, credential.kind, is_trainee_view=caller != user)


@for_anyone.delete("/session", status_code=204)
def sign_out(services: SigningIn, request: Request, response: Response, caller: Caller) -> None:
    """End this browser's session."""
    services.sessions.sign_out(caller, services.cookies.held(request).session)
    services.cookies.forget(response)


@for_anyone.put("/password", status_code=204)
async def change_password(
    services: SigningIn, request: Request, response: Response, caller: Caller, body: PasswordChange
) -> None:
    """Change one's own password. That signs every other browser out."""
    held = services.cookies.held(request)
    started = await services.in_turn(
        lambda: services.sessions.change_password(caller, body.current, body.new, held=held)
    )
    services.cookies.keep_session(response, started)
