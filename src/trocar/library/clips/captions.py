"""Captions: a label's text, drawn at the foot of a picture that is already masked."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import filterfalse

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from trocar.labels.words import plain_text
from trocar.library.phases import phases_of
from trocar.store import Case, Store, former_names
from trocar.timeline import Span, Timeline
from trocar.video.canvas import Canvas, Planes

# Pillow's own font has few letters, so those of Linux, Windows and macOS are tried first.
_FONTS = (
    "DejaVuSans.ttf",
    "segoeui.ttf",
    "Arial Unicode.ttf",
    "msyh.ttc",
    "NotoSansCJK-Regular.ttc",
)
_WHITE, _GROUND, _COLOURLESS = 235, 24, 128
_MOST_LETTERS = 80

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont


class Captions:
    """The text for each picture of a reel: its moment's label, or else its phase."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._phases: dict[int, Timeline] = {}
        self._is_safe: dict[tuple[int, str], bool] = {}
        self.notes: list[str] = []

    def at(self, case: Case, moment: Span, time_s: float) -> str | None:
        if (phases := self._phases.get(case.id)) is None:
            phases = self._phases[case.id] = phases_of(self._store, case).merged()
        if not (label := moment.label or phases.label_at(max(time_s, moment.start_s))):
            return None
        if (key := (case.id, label)) not in self._is_safe:
            self._is_safe[key] = not any(
                _gives_away(label, name, is_phase=label in phases.labels)
                for name in [case.name, *former_names.of_case(self._store, case)]
            )
            if not self._is_safe[key]:
                self.notes.append(f"{label!r} is no caption, since it would name {case.name}")
        return label if self._is_safe[key] else None


def _gives_away(label: str, name: str, *, is_phase: bool) -> bool:
    """Whether a label holds a case's name. Of any but a phase, one word of it is enough."""
    said, named = (re.findall(r"[^\W_]+", plain_text(text)) for text in (label, name))
    if f" {' '.join(named)} " in f" {' '.join(said)} ":
        return True
    return not is_phase and any(len(word) > 2 and word in said for word in named)


def captioned(planes: Planes, text: str, canvas: Canvas) -> Planes | None:
    """A copy of a picture with a caption, or None if no font here can write it."""
    if (plate := _plate(text, canvas)) is None:
        return None
    planes = planes.copy()
    luma, *chroma = canvas.split(planes)
    height, width = plate.shape
    top = (canvas.height - height - min(height // 2, canvas.height - height)) // 2
    left = (canvas.width - width) // 4
    luma[2 * top : 2 * top + height, 2 * left : 2 * left + width] = plate
    for plane in chroma:
        plane[top : top + height // 2, left : left + width // 2] = _COLOURLESS
    return planes


@lru_cache(maxsize=32)
def _plate(text: str, canvas: Canvas) -> Planes | None:
    """White letters on a dark ground, with even sides, and no larger than the canvas."""
    size = max(canvas.height // 20, 12)
    text = text if len(text) <= _MOST_LETTERS else f"{text[:_MOST_LETTERS]}..."
    unaccented = "".join(filterfalse(unicodedata.combining, unicodedata.normalize("NFKD", text)))
    able = ((t, font) for t in (text, unaccented) for font in _fonts(size) if _can_write(font, t))
    if (found := next(able, None)) is None:
        return None
    text, font = found
    plate = Image.new("L", (round(font.getlength(text)) + size, size * 8 // 5), _GROUND)
    ImageDraw.Draw(plate).text((plate.width / 2, plate.height / 2), text, _WHITE, font, "mm")
    plate.thumbnail((canvas.width, canvas.height))
    return np.asarray(plate)[: plate.height // 2 * 2, : plate.width // 2 * 2]


def _fonts(size: int) -> Iterator[Font]:
    for name in _FONTS:
        with suppress(OSError):
            yield ImageFont.truetype(name, size)
    yield ImageFont.load_default(size)


def _can_write(font: Font, text: str) -> bool:
    def shape(letter: str) -> bytes:
        return bytes(font.getmask(letter))

    return shape("\U0010fffd") not in map(shape, set(text) - {" "})  # no font has that one
