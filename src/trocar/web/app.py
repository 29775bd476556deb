"""The app: behind one gate, a FastAPI app for each role and one for strangers."""

import logging
import mimetypes
from dataclasses import replace
from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect

from trocar.access.folders import OfferedFolders
from trocar.access.sessions import Sessions, WrongPasswordError
from trocar.access.throttle import TooManyAttemptsError
from trocar.access.view import LibraryView
from trocar.access.visible import NotFoundError, PublicError
from trocar.errors import InputError, TrocarError, UsageError, code_of
from trocar.jobs.surveyor import Surveyor
from trocar.labels.text import MAX_FILE_BYTES
from trocar.roles import Role
from trocar.store.cases import printable
from trocar.store.labels import StaleLabelsError
from trocar.web.address import Address
from trocar.web.cookies import Cookies
from trocar.web.dependencies import QUERY_FILE_BYTES, OwnerServices, Services, SignInServices, Turns
from trocar.web.gate import Gate
from trocar.web.routes import ROUTERS
from trocar.web.routes.library import STATIC

_DESCRIPTION = """\
Send a token as `Authorization: Bearer TOKEN`. Times are seconds, and a case's id is its alias.

An error has a `detail` in words, and may have a `code`. Its status is 400 for a wrong call or an
unknown host, 401 without a valid token, 403 for another site or a role that lacks the route, 404
for no such case, 409 if the case has changed since `version`, 413 for too large a body, 422 for a
malformed request or file, 429 for too many wrong passwords, 503 if the library cannot be used just
now, and 507 if its disk is full.
"""
_STATUSES = {
    WrongPasswordError: 401,
    TooManyAttemptsError: 429,
    NotFoundError: 404,
    StaleLabelsError: 409,
    UsageError: 400,
    InputError: 422,
}
_METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]
_SIGN_IN_PAGE = STATIC / "sign_in" / "index.html"
_STRANGERS_FOLDERS = ("sign_in", "parts", "styles")  # what that page is made of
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
    owner: OwnerServices, surveyor: Surveyor, *, address: Address, upload_limit_bytes: int
) -> Gate:
    for suffix, media_type in _MEDIA_TYPES.items():  # Windows' registry may say otherwise
        mimetypes.add_type(media_type, suffix)
    turns, viewers_view = Turns(), LibraryView(owner.library, "viewer")
    board = owner.theatre.board
    identified = Services(owner.view, None, turns, owner.files, upload_limit_bytes, board)
    signing_in = SignInServices(Sessions(owner.library.store), Cookies(address))
    apps = {role: _app_of(role, signing_in) for role in ROUTERS}
    apps["viewer"].state.services = Services(viewers_view, surveyor, turns, owner.files, 0, board)
    apps["admin"].state.services = apps["editor"].state.services = identified
    apps["admin"].state.owner = owner
    # Editors add what they upload. The server's own folders are for admins.
    uploads_only = OfferedFolders((), uploads=owner.files.recordings)
    apps["editor"].state.owner = replace(owner, folders=uploads_only)
    limits = {
        "/api/uploads": upload_limit_bytes,
        "/api/jobs/restore": upload_limit_bytes,
        "/api/fields": MAX_FILE_BYTES,
        "/api/search/file": QUERY_FILE_BYTES,
        "/api/labels": MAX_FILE_BYTES,
    }
    return Gate(apps, signing_in.sessions, address=address, body_limits=limits)


def _app_of(role: Role | None, signing_in: SignInServices) -> FastAPI:
    app = FastAPI(
        title="Trocar",
        description=_DESCRIPTION,
        version=version("trocar"),
        openapi_url="/openapi.json" if role else None,
        docs_url=None,  # these two pages load their scripts from another site
        redoc_url=None,
        # Or a computer's own monitoring would be sent addresses, with their tokens, and errors.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.role, app.state.signing_in = role, signing_in
    for router in ROUTERS[role]:
        app.include_router(router)
    app.add_route("/invitation", _invitation_page, include_in_schema=False)
    if role:
        app.mount("/static", StaticFiles(directory=STATIC))
    else:
        app.add_route("/static/icon.svg", _icon)
        for folder in _STRANGERS_FOLDERS:
            app.mount(f"/static/{folder}", StaticFiles(directory=STATIC / folder))
    if refuse := {None: _sign_in_first, "viewer": _read_only, "editor": _admins_only}.get(role):
        app.add_route("/{rest:path}", refuse, methods=_METHODS, include_in_schema=False)
    for expected in (TrocarError, OSError, ClientDisconnect):
        app.add_exception_handler(expected, _explain)
    app.add_exception_handler(RequestValidationError, _explain_invalid)
    app.add_exception_handler(Exception, _admit_fault)
    return app


async def _invitation_page(request: Request) -> Response:
    return FileResponse(_SIGN_IN_PAGE)


async def _icon(request: Request) -> Response:
    return FileResponse(STATIC / "icon.svg")


async def _sign_in_first(request: Request) -> Response:
    if request.method == "GET" and request.scope["path"] == "/":
        return FileResponse(_SIGN_IN_PAGE, 401)
    return JSONResponse({"detail": "sign in first, or send a valid token"}, 401)


async def _read_only(request: Request) -> JSONResponse:
    return JSONResponse({"detail": "your access is read-only"}, 403)


async def _admins_only(request: Request) -> JSONResponse:
    return JSONResponse({"detail": "only an admin can do that"}, 403)


async def _admit_fault(request: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": "Trocar went wrong; whoever runs it can see the details"}, 500)


async def _explain(request: Request, error: Exception) -> JSONResponse:
    status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 503)
    detail, code = printable(str(error)), code_of(error)
    if not (request.app.state.role in ("admin", "editor") or isinstance(error, PublicError)):
        _log.warning("a viewer's request failed: %s", detail)  # it may name a case or a file
        detail = "that cannot be done; whoever runs Trocar can see why"
        code = None
    headers = {"Retry-After": str(error.wait_s)} if isinstance(error, TooManyAttemptsError) else {}
    return JSONResponse({"detail": detail, "code": code}, status, headers)


async def _explain_invalid(request: Request, error: Exception) -> JSONResponse:
    assert isinstance(error, RequestValidationError)
    faults = [f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors()[:5]]
    return JSONResponse({"detail": printable("; ".join(faults))}, 422)
