"""One request and its answer, held to their limits for as long as they last."""

import time
from collections.abc import Awaitable, Callable

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_RECHECK_EVERY_S = 0.1
_ENDED = "your access has changed or ended"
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


class _AccessEndedError(Exception):
    pass


class Exchange:
    """Bounds the request's body, adds the security headers, and cuts off a user who lost access."""

    def __init__(
        self,
        scope: Scope,
        receive: Receive,
        send: Send,
        *,
        body_limit: int,
        has_access: Callable[[], Awaitable[bool]],
    ) -> None:
        """`has_access` is asked during an upload, a download or a long wait."""
        self._scope, self._receive, self._send = scope, receive, send
        self._body_limit, self._received = body_limit, 0
        self._has_access, self._checked_at = has_access, time.monotonic()
        self._has_answered = False

    async def run(self, app: ASGIApp) -> None:
        try:
            await app(self._scope, self._receive_within_limits, self._send_while_allowed)
        except* _AccessEndedError:
            if not self._has_answered:  # or else the server drops the connection
                await refusal(401, _ENDED)(self._scope, self._receive, self._send_with_headers)

    async def _receive_within_limits(self) -> Message:
        message = await self._receive()
        if body := message.get("body"):
            self._received += len(body)
            if self._received > self._body_limit:
                raise HTTPException(413, too_large(self._body_limit))
            if await self._has_lost_access():
                raise HTTPException(401, _ENDED)
        return message

    async def _send_while_allowed(self, message: Message) -> None:
        # A change that has been made is reported, even one such as signing out.
        if self._scope["method"] == "GET" and await self._has_lost_access():
            raise _AccessEndedError
        await self._send_with_headers(message)

    async def _send_with_headers(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self._has_answered = True
            headers = MutableHeaders(scope=message)
            headers.update(_HEADERS)
            # No picture or name is left in the browser's cache on disk.
            is_static = self._scope["path"].startswith("/static/")
            headers["Cache-Control"] = "no-cache" if is_static else "no-store"
            if message["status"] == 401:
                headers["WWW-Authenticate"] = "Bearer"
        await self._send(message)

    async def _has_lost_access(self) -> bool:
        if time.monotonic() - self._checked_at < _RECHECK_EVERY_S:
            return False
        if not await self._has_access():
            return True
        self._checked_at = time.monotonic()
        return False


def refusal(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail}, status)


def too_large(limit: int) -> str:
    return f"that is over the limit of {limit / 1e6:,g} MB"
