"""The gate: every request passes here first, and reaches the app of its token or none."""

import secrets
from collections.abc import Mapping

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from trocar.access.roles import Role, User
from trocar.actor import Actor, acting_as
from trocar.web.address import Address

USUAL_BODY_BYTES = 1_000_000
_COOKIE_DAYS = 30
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' blob:; media-src 'self' blob:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Gate:
    def __init__(
        self,
        apps: Mapping[Role, ASGIApp],
        tokens: Mapping[User, str],
        *,
        address: Address,
        body_limits: Mapping[str, int],
    ) -> None:
        """`body_limits` are in bytes, by path."""
        self._apps, self._tokens = apps, tokens
        self._address = address
        self._body_limits = body_limits
        self._cookie = f"trocar-{address.port}"  # browsers share cookies between ports

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        request = Request(scope)
        limit = self._body_limits.get(scope["path"], USUAL_BODY_BYTES)
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(413, _too_large(limit))
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                # No picture or name is left in the browser's cache on disk.
                is_static = scope["path"].startswith("/static/")
                headers["Cache-Control"] = "no-cache" if is_static else "no-store"
            await send(message)

        app = self._choose(request, limit)
        with acting_as(Actor(scope["user"].name if "user" in scope else "nobody", "web")):
            await app(scope, receive_within_limit, send_with_headers)

    def _choose(self, request: Request, limit: int) -> ASGIApp:
        headers = request.headers
        host, origin = headers.get("host", ""), headers.get("origin")
        if not self._address.answers_to(host):
            return _refusal(
                400,
                ("Trocar does not answer to that name; it must be given when the server starts"),
            )
        if origin is not None and not self._address.is_own_origin(origin, host_header=host):
            return _refusal(403, "requests from other sites are refused")
        is_page = request.scope["path"] == "/" and request.method == "GET"
        if not is_page and headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            return _refusal(403, "requests from other sites are refused")
        in_address = request.query_params.get("token")
        scheme, _, bearer = headers.get("authorization", "").partition(" ")
        in_header = bearer if scheme.lower() == "bearer" else None
        offered = in_address or in_header or request.cookies.get(self._cookie, "")
        user = next((who for who, t in self._tokens.items() if _is_same(t, offered)), None)
        if user is None:
            message = "Open the whole address that the server printed, with its token."
            refusal = PlainTextResponse(message, 401) if is_page else _refusal(401, message)
            refusal.headers["WWW-Authenticate"] = "Bearer"
            return refusal
        if is_page and in_address:
            return self._welcome(offered)
        if int(headers.get("content-length", 0)) > limit:
            return _refusal(413, _too_large(limit))
        request.scope["user"] = user
        return self._apps[user.role]

    def _welcome(self, token: str) -> Response:
        """Moves the token out of the address, where it would be bookmarked and passed on."""
        response = RedirectResponse("./", 303)
        response.set_cookie(
            self._cookie,
            token,
            max_age=_COOKIE_DAYS * 24 * 3600,
            httponly=True,
            secure=self._address.is_secure,
            samesite="lax",  # a strict one is not sent after a link in an e-mail
        )
        return response


def _is_same(token: str, offered: str) -> bool:
    return secrets.compare_digest(token.encode(), offered.encode())


def _refusal(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail}, status)


def _too_large(limit: int) -> str:
    return f"that is over the limit of {limit / 1e6:,g} MB"
