"""From a run of pictures to the boxes that hide their text.

Reading a whole picture is dear, so only some are. In all, small windows are read where strokes
have newly come to stand still. That also finds text too small or faint for a whole reading.
"""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from PIL import Image

from trocar.cores import core_count
from trocar.privacy.boxes import Box, Edges
from trocar.privacy.text import strokes
from trocar.privacy.text.lines import Line, find_lines
from trocar.privacy.text.regions import Rectangle, cells, grown
from trocar.video.looks import Look

REACH_S = 2.0
"""How long before and after it is seen a line is hidden."""

_READ_PIXELS = 960 * 544
_SMALL_SIDE, _MOST_ENLARGED = 640, 1.5  # a picture with a shorter long side is enlarged
_STROKES_WIDTH = 1280  # a wider picture is halved to find its strokes
_WINDOW_WIDTH, _WINDOW_HEIGHT, _WINDOW_SCALE = 208, 48, 2  # in the pixels of the strokes
_WINDOWS = 2  # for each picture
_MOTION_S = 0.6  # pictures further apart say nothing of how a line moves
_ACROSS, _DOWN = 0.6, 0.2  # the margin around a line, in line heights
_DOUBTFUL_SHARE = 0.02  # of the picture: the most that is hidden on weak evidence alone
_MOST_THREADS = 4


@dataclass(frozen=True)
class _Picture:
    look: Look
    strokes: strokes.Strokes
    step: int  # how many of the look's pixels make one of the strokes'
    reading: Future[list[Line]] | None

    def in_strokes(self, line: Rectangle) -> Rectangle:
        left, top, right, bottom = (edge // self.step for edge in line)
        return grown((left, top, right, bottom), 1, 1, within=self.strokes.shape)


def read_whole(image: Image.Image, *, zoom: float = 1) -> list[Line]:
    enlarged = np.clip(_SMALL_SIDE / max(image.size), 1, _MOST_ENLARGED)
    scale = min(enlarged, math.sqrt(_READ_PIXELS / (image.width * image.height)))
    return find_lines(image, scale=float(scale * zoom))


def with_margin(line: Rectangle, *, width: int, height: int) -> Edges:
    """A line's edges in a picture of this size, with room for a letter more at each end."""
    thickness = min(line[2] - line[0], line[3] - line[1])
    across, down = (_ACROSS, _DOWN) if thickness == line[3] - line[1] else (_DOWN, _ACROSS)
    left, top, right, bottom = grown(
        line, across * thickness, down * thickness, within=(height, width)
    )
    return left / width, top / height, right / width, bottom / height


def watch(looks: Iterable[tuple[Look, float | None]]) -> Iterator[Box]:
    """A box for each sighting. A look comes with the zoom at which to read it whole, or None."""
    examined: strokes.Strokes | None = None  # the strokes of each place when it was last read
    found: list[Rectangle] = []
    for before, picture, after in _with_neighbours(_read_ahead(looks)):
        neighbours = [one for one in (after, before) if one]
        still = np.zeros_like(picture.strokes)
        for neighbour in neighbours:
            still |= strokes.standing(neighbour.strokes, picture.strokes)
        if examined is None:
            examined = np.zeros_like(still)
        sighted = []
        if picture.reading:
            for place in found:  # so that text which only a window finds is found again
                examined[cells(place)] = 0
            found = []
            for line in picture.reading.result():
                place = picture.in_strokes(line.rectangle)
                if strokes.is_standing(place, picture.strokes, still):
                    found.append(place := strokes.whole_line(place, still))
                    examined[cells(place)] = picture.strokes[cells(place)]
                    sighted.append(place)
                elif swept := _swept(place, picture, neighbours, is_sure=line.is_sure):
                    sighted.append(swept)
                elif line.is_sure or (_is_slow(picture) and is_small(line, picture.look.image)):
                    sighted.append(place)
        in_windows = _read_windows(picture, still, examined)
        found += in_windows
        height, width = still.shape
        for place in sighted + in_windows:
            edges = with_margin(place, width=width, height=height)
            yield Box(*edges, picture.look.start_s - REACH_S, picture.look.end_s + REACH_S, "text")


def is_small(line: Line, image: Image.Image) -> bool:
    """Whether a line is cheap enough to hide on weak evidence alone."""
    left, top, right, bottom = line.rectangle
    return (right - left) * (bottom - top) <= _DOUBTFUL_SHARE * image.width * image.height


def _is_slow(picture: _Picture) -> bool:
    return picture.look.end_s - picture.look.start_s > _MOTION_S / 2


def _read_windows(
    picture: _Picture, still: strokes.Strokes, examined: strokes.Strokes
) -> list[Rectangle]:
    """The lines among new, still strokes. The places that are read are entered in `examined`."""
    new = still * (np.abs(still - examined) > np.abs(still) // 2)
    lines = []
    for _ in range(_WINDOWS):
        if (middle := strokes.likeliest_word(new)) is None:
            break
        point = (*middle, *middle)
        window = grown(point, _WINDOW_WIDTH / 2, _WINDOW_HEIGHT / 2, within=new.shape)
        left, top, right, bottom = (edge * picture.step for edge in window)
        crop = picture.look.image.crop((left, top, right, bottom))
        read = [
            strokes.whole_line(picture.in_strokes((left + a, top + b, left + c, top + d)), still)
            for (a, b, c, d), _ in find_lines(crop, scale=_WINDOW_SCALE / picture.step)
        ]
        # What the window's edge may have cut through is left for another.
        inner = grown(point, _WINDOW_WIDTH * 0.4, _WINDOW_HEIGHT * 0.3, within=new.shape)
        for place in map(cells, [inner, *read]):
            examined[place], new[place] = picture.strokes[place], 0
        lines += read
    return lines


def _swept(
    line: Rectangle, picture: _Picture, neighbours: list[_Picture], *, is_sure: bool
) -> Rectangle | None:
    """All that a line passes over within `REACH_S`, if it stands or scrolls at an even pace.

    What lies in the scene, such as an instrument, does not.
    """
    paces, slack = [], 0.0
    for neighbour in neighbours:
        apart_s = neighbour.look.start_s - picture.look.start_s
        if abs(apart_s) <= _MOTION_S and (
            shift := strokes.shift_of(line, picture.strokes, neighbour.strokes)
        ):
            paces.append(np.divide(shift, apart_s))
            slack += 1 / abs(apart_s)  # shifts are whole pixels
    if not paces or np.abs(paces[0] - paces[-1]).max() > slack:
        return None
    across, down = np.abs(paces).max(axis=0) * REACH_S
    height, width = picture.strokes.shape
    if across and down:
        is_caption = is_sure and len(paces) == 2
        return grown(line, across, down, within=(height, width)) if is_caption else None
    # A ticker or a roll of credits brings more text after it.
    across, down = (width if across > 2 * slack else across, height if down > 2 * slack else down)
    return grown(line, across, down, within=(height, width))


def _read_ahead(looks: Iterable[tuple[Look, float | None]]) -> Iterator[_Picture]:
    """Whole readings are started early, one a core."""
    threads = min(core_count(), _MOST_THREADS)
    waiting: deque[_Picture] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for look, zoom in looks:
            step = 1 + (look.canvas.width > _STROKES_WIDTH)
            reading = pool.submit(read_whole, look.image, zoom=zoom) if zoom else None
            steps = strokes.strokes_of(look.canvas.split(look.planes), is_halved=step == 2)
            waiting.append(_Picture(look, steps, step, reading))
            while sum(one.reading is not None for one in waiting) > threads:
                yield waiting.popleft()
        yield from waiting


def _with_neighbours(
    pictures: Iterator[_Picture],
) -> Iterator[tuple[_Picture | None, _Picture, _Picture | None]]:
    before, picture = None, next(pictures, None)
    while picture:
        after = next(pictures, None)
        yield before, picture, after
        before, picture = picture, after
