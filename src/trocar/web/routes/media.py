"""Routes for a case's pictures and video."""

import io
from asyncio import sleep
from dataclasses import dataclass
from functools import cache
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from PIL import Image, ImageDraw, ImageFont

from trocar.access.visible import NotFoundError
from trocar.library.clips.clipping import PIECE_TYPE
from trocar.store import Case
from trocar.web.dependencies import Anyone, PathCase

PIECE_S = 2.0

for_anyone = APIRouter(prefix="/api/cases/{case_id}")
for_editors = APIRouter(prefix="/api/cases/{case_id}")


@dataclass(frozen=True, slots=True, kw_only=True)
class Playback:
    has_original: bool  # the recording itself may be played
    frame_rate: float
    piece_type: str = PIECE_TYPE
    piece_s: float = PIECE_S  # the last one takes what is left
    piece_count: int
    is_ready: bool  # if not, pieces wait until the case has been looked at for insets and text


@for_anyone.get("/picture", response_class=Response)
def picture(
    anyone: Anyone,
    case_id: str,  # resolved here: a page asks for many, and a dependency costs a thread's turn
    t: Annotated[float | None, Query(ge=0, allow_inf_nan=False, description="Seconds.")] = None,
) -> Response:
    """A small JPEG of the moment, black where it is hidden; with no time, one for the case."""
    case = anyone.view.case(case_id)
    if anyone.is_ready(case, hurry=False):
        jpeg = anyone.view.picture(case, t) or _black()
    else:
        jpeg = _black("Being prepared", round(anyone.view.cases()[case_id].aspect, 1))
    return Response(jpeg, media_type="image/jpeg")


@for_anyone.get("/playback")
def playback(anyone: Anyone, case: PathCase) -> Playback:
    """Whether the original plays as it is, and the type, length and number of its pieces.

    Until `is_ready`, a request for a piece waits.
    """
    return Playback(
        has_original=anyone.view.original(case) is not None,
        frame_rate=case.frame_rate,
        piece_count=_piece_count(case),
        is_ready=anyone.is_ready(case, hurry=True),
    )


@for_anyone.get("/pieces/{number}", response_class=Response)
async def piece(anyone: Anyone, request: Request, case: PathCase, number: int) -> Response:
    """Silent, fragmented MP4 for Media Source Extensions, stamped with the case's time."""
    count = _piece_count(case)
    if not 0 <= number < count:
        raise NotFoundError(f"the pieces are numbered from 0 to {count - 1}, not {number}")
    end_s = (number + 1) * PIECE_S if number < count - 1 else case.duration_s
    while not await run_in_threadpool(anyone.is_ready, case, hurry=True):  # holds no thread or turn
        await sleep(1)
        if await request.is_disconnected():
            return Response(status_code=204)
        case = await run_in_threadpool(anyone.view.case, request.path_params["case_id"])  # or gone
    async with anyone.turns.converting:
        if await request.is_disconnected():  # the player has moved on while this waited
            return Response(status_code=204)
        video = await run_in_threadpool(anyone.view.piece, case, number * PIECE_S, end_s)
    return Response(video, media_type="video/mp4")


@for_editors.get("/recording", response_class=FileResponse)
def recording(anyone: Anyone, case: PathCase) -> FileResponse:
    """The original file, with ranges, if a browser plays it as it is."""
    if file := anyone.view.original(case):
        return FileResponse(file, media_type="video/mp4")
    raise NotFoundError("a browser cannot play this recording as it is; ask for its pieces")


def _piece_count(case: Case) -> int:
    return max(round(case.duration_s / PIECE_S), 1)


@cache
def _black(words: str = "", aspect: float = 1) -> bytes:
    """A black JPEG, with any words on it. The page stretches it to the case's `aspect`."""
    size = (max(round(224 * aspect), 16), 224) if words else (16, 16)
    image, jpeg = Image.new("RGB", size), io.BytesIO()
    font = ImageFont.load_default(20)
    ImageDraw.Draw(image).text((image.width / 2, image.height / 2), words, "silver", font, "mm")
    image.save(jpeg, "JPEG")
    return jpeg.getvalue()
