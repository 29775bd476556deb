"""The gate: every request passes here first, and reaches the app of its user's role."""

import logging
from collections.abc import Mapping

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from trocar.access.sessions import Sessions
from trocar.actor import Actor, acting_as
from trocar.errors import LibraryError
from trocar.roles import NOBODY, ROLES, Role, User
from trocar.store.accounts import Credential
from trocar.web.address import Address
from trocar.web.cookies import Cookies
from trocar.web.exchange import Exchange, refusal, too_large

USUAL_BODY_BYTES = 1_000_000
# Below this path everybody is a viewer. So one tab can show what trainees see, and others go on.
_TRAINEE_VIEW = "/trainee"
# The page asks for these unprompted, so they do not keep a session from going idle.
_POLLED = ("/api/session", "/api/jobs")

_log = logging.getLogger(__name__)


class Gate:
    def __init__(
        self,
        apps: Mapping[Role | None, ASGIApp],
        sessions: Sessions,
        *,
        address: Address,
        body_limits: Mapping[str, int],
    ) -> None:
        """The app for the role None is for strangers. `body_limits` are in bytes, by path."""
        self._apps, self._sessions = apps, sessions
        self._address, self._cookies = address, Cookies(address)
        self._body_limits = body_limits

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        if as_trainee := scope["path"].startswith(f"{_TRAINEE_VIEW}/"):
            scope["path"] = scope["path"].removeprefix(_TRAINEE_VIEW)
        request = Request(scope)
        limit = self._body_limits.get(scope["path"], USUAL_BODY_BYTES)
        try:
            app = (
                self._refuse_other_sites(request)
                or await self._welcome(request, as_trainee)
                or await self._admit(request, as_trainee, limit)
            )
        except LibraryError as error:
            _log.warning("nobody can be let in: %s", error)
            app = refusal(503, "the accounts cannot be read just now")
        user: User | None = scope.get("user")

        async def has_access() -> bool:
            if user is None:
                return True
            now = await self._identify(request)
            return now is not None and ROLES.index(now.user.role) >= ROLES.index(user.role)

        with acting_as(Actor(user.name if user else NOBODY, "web")):
            await Exchange(scope, receive, send, body_limit=limit, has_access=has_access).run(app)

    def _refuse_other_sites(self, request: Request) -> Response | None:
        headers = request.headers
        host, origin = headers.get("host", ""), headers.get("origin")
        if not self._address.answers_to(host):
            return refusal(
                400, "Trocar does not answer to that name; it must be given when the server starts"
            )
        if origin is not None and not self._address.is_own_origin(origin, host_header=host):
            return refusal(403, "requests from other sites are refused")
        is_link = request.method == "GET" and request.scope["path"] in ("/", "/invitation")
        if not is_link and headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            return refusal(403, "requests from other sites are refused")
        return None

    async def _welcome(self, request: Request, as_trainee: bool) -> Response | None:
        """Moves a token out of the page's address, where it would be bookmarked and passed on."""
        is_page = request.scope["path"] == "/" and request.method == "GET"
        if not (is_page and (token := request.query_params.get("token"))):
            return None
        offered = self._sessions.recognise(token)
        held = self._sessions.recognise(self._cookies.held(request).session)
        if offered is None or offered.kind == "session":
            return RedirectResponse("./", 303) if held else None
        if held and offered.user.role == "viewer":  # they stay signed in
            is_there = as_trainee or held.user.role == "viewer"
            return RedirectResponse("./" if is_there else f".{_TRAINEE_VIEW}/", 303)
        await run_in_threadpool(self._sessions.note_address_opened, offered.user)
        response = RedirectResponse("./", 303)
        self._cookies.keep_token(response, token)
        return response

    async def _admit(self, request: Request, as_trainee: bool, limit: int) -> ASGIApp:
        """The app of the request's user, whom routes then find in `request.user`."""
        credential = await self._identify(request)
        if credential is None:
            return self._apps[None]
        if int(request.headers.get("content-length", 0)) > limit:
            return refusal(413, too_large(limit))
        user = User(credential.user.name, "viewer") if as_trainee else credential.user
        request.scope.update(user=user, auth=credential)
        return self._apps[user.role]

    async def _identify(self, request: Request) -> Credential | None:
        """What the request's secret proves at this moment."""
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        secret = (
            request.query_params.get("token")
            or (bearer if scheme.lower() == "bearer" else "")
            or self._cookies.held(request).session
        )
        credential = self._sessions.recognise(secret)  # one indexed read: quicker than a thread
        is_polled = request.method == "GET" and request.scope["path"] in _POLLED
        if credential and not is_polled and self._sessions.is_due_keep_alive(credential):
            await run_in_threadpool(self._sessions.keep_alive, secret)
        return credential
