"""A picture of a query and its hits, to judge a search at a glance."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont
from PIL.PngImagePlugin import PngInfo

from trocar.errors import UsageError
from trocar.outputs import check_output, opens_with, writing_output

MOST_HITS = 100
_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}
_MARK = "Trocar search sheet"
_SIDE, _CAPTION, _MARGIN = 160, 40, 12
_SHARES = (1 / 6, 1 / 2, 5 / 6)  # of the way through a moment, where its pictures are taken
_HIT_COLUMNS = 2
_BACKGROUND, _INK, _QUERY_INK = "#15181d", "#e6e9ee", "#ffc857"


@dataclass(frozen=True)
class Strip:
    title: str
    detail: str
    start_s: float
    end_s: float
    picture_at: Callable[[float], bytes | None]  # None where it is hidden


def check_sheet(file: Path, *, hits: int) -> None:
    if file.suffix.lower() not in _FORMATS:
        raise UsageError(f"{file}: the name of a sheet ends in {', '.join(_FORMATS)}")
    if hits > MOST_HITS:
        raise UsageError(f"a sheet holds at most {MOST_HITS} hits, not {hits}")
    check_output(file, kind="sheet of hits", is_earlier=opens_with(_MARK))


def draw_sheet(file: Path, *, query: Strip, hits: Sequence[Strip]) -> None:
    """The query at the top left, and beside it the hits in reading order."""
    width, height = len(_SHARES) * _SIDE + _MARGIN, _SIDE + _CAPTION + _MARGIN
    columns, rows = 1 + min(len(hits), _HIT_COLUMNS), max(-(-len(hits) // _HIT_COLUMNS), 1)
    sheet = Image.new("RGB", (_MARGIN + columns * width, _MARGIN + rows * height), _BACKGROUND)
    sheet.paste(_draw_strip(query, ink=_QUERY_INK), (_MARGIN, _MARGIN))
    for index, hit in enumerate(hits):
        row, column = divmod(index, _HIT_COLUMNS)
        corner = (_MARGIN + (column + 1) * width, _MARGIN + row * height)
        sheet.paste(_draw_strip(hit, ink=_INK), corner)
    text = PngInfo()
    text.add_text("Comment", _MARK)
    with writing_output(file) as draft:
        sheet.save(draft, _FORMATS[file.suffix.lower()], comment=_MARK, pnginfo=text)


def _draw_strip(strip: Strip, *, ink: str) -> Image.Image:
    image = Image.new("RGB", (len(_SHARES) * _SIDE, _SIDE + _CAPTION), _BACKGROUND)
    for index, share in enumerate(_SHARES):
        jpeg = strip.picture_at(strip.start_s + share * (strip.end_s - strip.start_s))
        picture = Image.open(BytesIO(jpeg)) if jpeg else Image.new("RGB", (1, 1))
        image.paste(picture.resize((_SIDE, _SIDE)), (index * _SIDE, _CAPTION))
    pen = ImageDraw.Draw(image)
    pen.text((0, 0), strip.title, ink, ImageFont.load_default(16))
    pen.text((0, 21), strip.detail, ink, ImageFont.load_default(13))
    return image
