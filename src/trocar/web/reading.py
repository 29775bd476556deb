"""The routes that viewers have too. They reach the library through an `Audience` alone."""

from asyncio import Semaphore, sleep
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from pydantic import TypeAdapter, ValidationError

from trocar.cohort import InStep
from trocar.library.annotation.reviewing import Labelling
from trocar.library.showing import Audience, shapes
from trocar.web.receiving import BINARY_BODY, received

STATIC = Path(__file__).with_name("static")
QUERY_FILE_BYTES = 500_000_000

router = APIRouter()
_options = TypeAdapter(shapes.SearchOptions)


@dataclass(frozen=True, slots=True, kw_only=True)
class Turns:
    """More at once only slow each other down, and take the threads that pictures need."""

    converting: Semaphore
    searching: Semaphore
    searching_by_file: Semaphore  # a long clip takes minutes, and must not hold up the others


async def _audience(request: Request) -> Audience:
    audience: Audience = request.app.state.audience
    return audience


async def _case_filter(
    text: Annotated[str, Query(max_length=200, description="Words in the name or fields.")] = "",
    field: Annotated[tuple[str, ...], Query(description="`name=value`")] = (),
    labelling: Labelling | None = None,
) -> shapes.CaseFilter:
    return shapes.CaseFilter(text=text, fields=list(field), labelling=labelling)


Asking = Annotated[Audience, Depends(_audience)]
Filter = Annotated[shapes.CaseFilter, Depends(_case_filter)]


@dataclass(frozen=True, slots=True, kw_only=True)
class Overview(shapes.Overview):
    upload_limit_bytes: int
    query_limit_bytes: int = QUERY_FILE_BYTES


@dataclass(frozen=True, slots=True, kw_only=True)
class MomentSearch(shapes.SearchOptions):
    moment: shapes.Moment


@dataclass(frozen=True, slots=True)
class Collections:
    collections: list[shapes.ShownCollection]


@router.get("/", include_in_schema=False)
async def page() -> FileResponse:
    return FileResponse(STATIC / "index.html")


@router.get("/api/library")
def overview(audience: Asking, request: Request) -> Overview:
    """The caller's role, the phases with their colours, and the fields to filter by."""
    known = audience.overview()
    values = {field.name: getattr(known, field.name) for field in fields(known)}
    return Overview(**values, upload_limit_bytes=request.app.state.upload_limit_bytes)


@router.get("/api/cases")
def cases(
    audience: Asking,
    wanted: Filter,
    sort: Annotated[str, Query(description="name, duration, added or `field:NAME`")] = "name",
    descending: bool = False,
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int | None, Query(ge=0)] = None,
) -> shapes.CasePage:
    return audience.cases(wanted, sort=sort, descending=descending, offset=offset, limit=limit)


@router.get("/api/cases/{case_id}")
def case(audience: Asking, case_id: str) -> shapes.CaseDetail:
    return audience.case(case_id)


@router.get("/api/cases/{case_id}/picture", response_class=Response)
def picture(
    audience: Asking,
    case_id: str,
    t: Annotated[float | None, Query(ge=0, allow_inf_nan=False, description="Seconds.")] = None,
) -> Response:
    """A small JPEG of the moment, black where it is hidden; with no time, one for the case."""
    return Response(audience.picture(case_id, time_s=t), media_type="image/jpeg")


@router.get("/api/cases/{case_id}/playback")
def playback(audience: Asking, case_id: str) -> shapes.Playback:
    return audience.playback(case_id)


@router.get("/api/cases/{case_id}/pieces/{number}", response_class=Response)
async def piece(audience: Asking, request: Request, case_id: str, number: int) -> Response:
    """Silent, fragmented MP4 for Media Source Extensions, stamped with the case's time."""
    while not await run_in_threadpool(audience.is_ready, case_id):  # holds no thread and no turn
        await sleep(1)
        if await request.is_disconnected():
            return Response(status_code=204)
    async with request.app.state.turns.converting:
        if await request.is_disconnected():  # the player has moved on while this waited
            return Response(status_code=204)
        video = await run_in_threadpool(audience.piece, case_id, number=number)
    return Response(video, media_type="video/mp4")


@router.post("/api/search")
async def search(audience: Asking, request: Request, asked: MomentSearch) -> shapes.Found:
    async with request.app.state.turns.searching:
        return await run_in_threadpool(audience.search, asked.moment, asked)


@router.post("/api/search/file", openapi_extra=BINARY_BODY)
async def search_by_file(
    audience: Asking,
    request: Request,
    name: Annotated[str, Query(description="The file's name; its ending tells a still.")],
    options: Annotated[str, Query(description="As JSON: a search, less its moment.")] = "{}",
) -> shapes.Found:
    """Search with the clip or still in the body, which is not kept."""
    try:
        parsed = _options.validate_json(options)
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from error
    async with received(request, name) as file, request.app.state.turns.searching_by_file:
        return await run_in_threadpool(audience.search, file, parsed)


@router.get("/api/notes")
def notes(audience: Asking, words: Annotated[str, Query(max_length=200)] = "") -> shapes.NotePage:
    return audience.notes(words)


@router.get("/api/collections")
def collections(audience: Asking) -> Collections:
    return Collections(audience.collections())


@router.get("/api/compare")
def compare(audience: Asking, wanted: Filter, case: str | None = None) -> shapes.Comparison:
    """Phase durations and unusual cases in a cohort, and where the case with this id stands."""
    return audience.compare(wanted, case_id=case)


@router.get("/api/in-step")
def in_step(audience: Asking, first: str, second: str) -> InStep:
    """The moments of two cases that belong together, by phase."""
    return audience.in_step(first, second)
