"""Routes for search by example."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from pydantic import TypeAdapter, ValidationError

from trocar.access.view import LibraryView, Moment, SearchOptions
from trocar.web.dependencies import Anyone
from trocar.web.receiving import BINARY_BODY, received
from trocar.web.schemas import MomentOut

for_anyone = APIRouter(prefix="/api/search")
_options = TypeAdapter(SearchOptions)


@dataclass(frozen=True, slots=True, kw_only=True)
class MomentSearch(SearchOptions):
    moment: Moment


@dataclass(frozen=True, slots=True, kw_only=True)
class HitOut(MomentOut):
    score: float
    same_footage: bool


@dataclass(frozen=True, slots=True)
class Found:
    hits: list[HitOut]
    query: MomentOut | None  # None for a file
    notes: list[str]  # such as that some cases were never judged for a phase
    right: list[MomentOut]  # the moments that were marked right, whether or not they are hits


@for_anyone.post("")
async def search(anyone: Anyone, body: MomentSearch) -> Found:
    """Moments like `moment`, the best first. Those in `right` and `wrong` steer the search."""
    async with anyone.turns.searching:
        return await run_in_threadpool(_found, anyone.view, body.moment, body)


@for_anyone.post("/file", openapi_extra=BINARY_BODY)
async def search_by_file(
    anyone: Anyone,
    request: Request,
    name: Annotated[str, Query(description="The file's name; its ending tells a still.")],
    options: Annotated[str, Query(description="As JSON: a search, less its moment.")] = "{}",
) -> Found:
    """Search with the clip or still in the body, which is not kept.

    `options` is the JSON that a search by moment takes, less the moment.
    """
    try:
        parsed = _options.validate_json(options)
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from error
    async with received(request, name) as file, anyone.turns.searching_by_file:
        return await run_in_threadpool(_found, anyone.view, file, parsed)


def _found(view: LibraryView, query: Moment | Path, options: SearchOptions) -> Found:
    notes: list[str] = []
    hits = [
        HitOut.of(case, hit.start_s, hit.end_s, score=hit.score, same_footage=hit.same_footage)
        for case, hit in view.search(query, options, on_note=notes.append)
    ]

    def described(moment: Moment) -> MomentOut:
        return MomentOut.of(view.cases()[moment.case_id], moment.start_s, moment.end_s)

    asked = None if isinstance(query, Path) else described(query)
    return Found(hits, asked, notes, list(map(described, options.right)))
