"""A contact sheet of an export, by which a person checks it."""

import math
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from trocar.clock import format_time
from trocar.files import atomically
from trocar.video.canvas import Canvas
from trocar.video.cutting import Shot

_FEWEST_EVEN, _MOST_EVEN, _MOST_EDGES = 12, 240, 120
_COLUMNS, _WIDTH, _CAPTION, _GAP = 8, 224, 20, 6
_BACKGROUND, _INK, _EDGE_INK = "#2a2e35", "#e6e9ee", "#ffc857"


class ContactSheet:
    """About a picture a second, and those either side of each black stretch, where leaks are."""

    def __init__(self, canvas: Canvas, *, duration_s: float) -> None:
        self._canvas = canvas
        self._step_s = duration_s / min(max(math.ceil(duration_s), _FEWEST_EVEN), _MOST_EVEN)
        self._due_s, self._edges = 0.0, 0
        self._previous: Shot | None = None
        self._tiles: dict[float, tuple[Image.Image, str, str]] = {}

    def see(self, shot: Shot) -> None:
        """Every picture of the export, in order, with its times there."""
        previous, self._previous = self._previous, shot
        if previous and previous.is_hidden != shot.is_hidden and self._edges < _MOST_EDGES:
            self._edges += 1
            if shot.is_hidden:
                self._add(previous, "last before black")
                self._add(shot)
            else:
                self._add(shot, "first after black")
        elif shot.end_s > self._due_s + 1e-6 and not (previous and shot.is_hidden):
            self._add(shot)
        self._due_s = max(self._due_s, math.ceil(shot.end_s / self._step_s - 1e-6) * self._step_s)

    def save(self, file: Path) -> None:
        tiles = list(self._tiles.values())
        width, height = _WIDTH + _GAP, tiles[0][0].height + _CAPTION + _GAP
        columns, rows = min(len(tiles), _COLUMNS), math.ceil(len(tiles) / _COLUMNS)
        sheet = Image.new("RGB", (_GAP + columns * width, _GAP + rows * height), _BACKGROUND)
        pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(13)
        for index, (picture, caption, ink) in enumerate(tiles):
            left, top = _GAP + index % _COLUMNS * width, _GAP + index // _COLUMNS * height
            pen.text((left, top + 2), caption, ink, font)
            sheet.paste(picture, (left, top + _CAPTION))
        with atomically(file) as draft:
            sheet.save(draft, "PNG", compress_level=1)

    def _add(self, shot: Shot, remark: str = "") -> None:
        remark = "hidden" if shot.is_hidden else remark
        picture = Image.fromarray(self._canvas.pixels(shot.planes, width=_WIDTH))
        caption = f"{format_time(shot.start_s, decimals=2)}  {remark}"
        self._tiles[shot.start_s] = picture, caption, _EDGE_INK if remark else _INK
