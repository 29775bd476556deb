"""Two apps behind one gate. The viewers' has no route that writes, and no way to the desk."""

import asyncio
import logging
import mimetypes
from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect

from trocar.cores import core_count
from trocar.errors import InputError, TrocarError, UsageError
from trocar.labels.text import MAX_FILE_BYTES
from trocar.library.showing import Audience, NotShownError, PlainError
from trocar.library.showing.desk import Desk
from trocar.library.showing.preparing import Preparer
from trocar.store.cases import printable
from trocar.store.labels import StaleLabelsError
from trocar.store.served_files import Tokens
from trocar.web import covering, editing, reading, working
from trocar.web.address import Address
from trocar.web.gate import Gate

_STATUSES = {NotShownError: 404, StaleLabelsError: 409, UsageError: 400, InputError: 422}
_METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"]
_MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".mp4": "video/mp4",
    ".png": "image/png",
}

_log = logging.getLogger(__name__)


def create_app(
    desk: Desk, *, preparer: Preparer, tokens: Tokens, address: Address, upload_limit_bytes: int
) -> Gate:
    for suffix, media_type in _MEDIA_TYPES.items():  # Windows' registry may say otherwise
        mimetypes.add_type(media_type, suffix)
    turns = reading.Turns(
        converting=asyncio.Semaphore(core_count()),
        searching=asyncio.Semaphore(2),
        searching_by_file=asyncio.Semaphore(1),
    )
    viewers = Audience(desk.library, is_owner=False, preparer=preparer)
    owner, viewer = _reading_app(desk), _reading_app(viewers)
    for app in (owner, viewer):
        app.state.files, app.state.turns = desk.files, turns
    owner.state.desk, owner.state.viewer_token = desk, tokens.viewer
    owner.state.upload_limit_bytes, viewer.state.upload_limit_bytes = upload_limit_bytes, 0
    owner.include_router(editing.router)
    owner.include_router(covering.router)
    owner.include_router(working.router)
    viewer.add_route("/{rest:path}", _read_only, methods=_METHODS, include_in_schema=False)
    limits = {
        "/api/uploads": upload_limit_bytes,
        "/api/search/file": reading.QUERY_FILE_BYTES,
        "/api/labels": MAX_FILE_BYTES,
    }
    return Gate({tokens.owner: owner, tokens.viewer: viewer}, address=address, body_limits=limits)


def _reading_app(audience: Audience) -> FastAPI:
    app = FastAPI(
        title="Trocar",
        version=version("trocar"),
        docs_url=None,  # these two pages load their scripts from another site
        redoc_url=None,
        # Or a computer's own monitoring would be sent addresses, with their tokens, and errors.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.audience = audience
    app.include_router(reading.router)
    app.mount("/static", StaticFiles(directory=reading.STATIC))
    for expected in (TrocarError, OSError, ClientDisconnect):
        app.add_exception_handler(expected, _explain)
    app.add_exception_handler(RequestValidationError, _explain_invalid)
    app.add_exception_handler(Exception, _admit_fault)
    return app


async def _read_only(request: Request) -> JSONResponse:
    return JSONResponse({"detail": "this address is read-only"}, 403)


async def _admit_fault(request: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": "Trocar went wrong; the server's terminal has the details"}, 500)


async def _explain(request: Request, error: Exception) -> JSONResponse:
    status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 503)
    detail = printable(str(error))
    if not (request.app.state.audience.is_owner or isinstance(error, PlainError)):
        _log.warning("a viewer's request failed: %s", detail)  # it may name a case or a file
        detail = "that cannot be done; the library's owner can see why in the server's terminal"
    return JSONResponse({"detail": detail}, status)


async def _explain_invalid(request: Request, error: Exception) -> JSONResponse:
    assert isinstance(error, RequestValidationError)
    faults = [f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors()[:5]]
    return JSONResponse({"detail": printable("; ".join(faults))}, 422)
