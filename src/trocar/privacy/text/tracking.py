"""Text tracking: from a run of pictures to the boxes that hide their text.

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
from trocar.video.full_frames import FullFrame

REACH_S = 2.0
"""How long before and after it is seen a line is hidden."""

_READ_PIXELS = 960 * 544
_SMALL_SIDE, _MOST_ENLARGED = 640, 1.5  # a picture with a shorter long side is enlarged
_STROKES_WIDTH = 1280  # a wider picture is halved to find its strokes
_WINDOW_WIDTH, _WINDOW_HEIGHT, _WINDOW_SCALE = 208, 48, 2  # in the pixels of the strokes
_WINDOWS = 2  # for each picture
_REMEMBERED = 12  # pictures, through which a line is traced back
_MOTION_S = 0.6  # pictures further apart say nothing of how a line moves
_ACROSS, _DOWN = 0.6, 0.2  # the margin around a line, in line heights
_DOUBTFUL_SHARE = 0.02  # of the picture: the most that is hidden on weak evidence alone
_MOST_THREADS = 4


@dataclass(frozen=True)
class _Picture:
    frame: FullFrame
    strokes: strokes.Strokes
    step: int  # how many of the frame's pixels make one of the strokes'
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


def track_lines(frames: Iterable[tuple[FullFrame, float | None]]) -> Iterator[Box]:
    """A box for each sighting. A frame comes with the zoom at which to read it whole, or None."""
    examined: strokes.Strokes | None = None  # the strokes of each place when it was last read
    found: list[Rectangle] = []
    earlier: deque[_Picture] = deque(maxlen=_REMEMBERED)
    for before, picture, after in _with_neighbours(_read_ahead(frames)):
        neighbours = [one for one in (after, before) if one]
        still = np.zeros_like(picture.strokes)
        for neighbour in neighbours:
            still |= strokes.standing(neighbour.strokes, picture.strokes)
        if examined is None:
            examined = np.zeros_like(still)
        standing, moving = [], []
        if picture.reading:
            for place in found:  # so that text which only a window finds is found again
                examined[cells(place)] = 0
            found = []
            for line in picture.reading.result():
                place = picture.in_strokes(line.rectangle)
                if strokes.is_standing(place, picture.strokes, still):
                    standing.append(place := strokes.whole_line(place, still))
                    examined[cells(place)] = picture.strokes[cells(place)]
                elif swept := _swept(line, picture, neighbours):
                    moving.append(swept)
                elif line.is_sure or (_is_slow(picture) and is_small(line, picture.frame.image)):
                    moving.append(place)
        standing += _read_windows(picture, still, examined)
        found += standing
        for place in standing:
            since_s = _standing_since_s(place, picture, earlier)
            yield _box(place, picture, since_s, appearance=strokes.appearance_of(place, still))
        for place in moving:
            yield _box(place, picture, picture.frame.start_s, appearance=0)
        earlier.appendleft(picture)


def _box(place: Rectangle, picture: _Picture, since_s: float, *, appearance: int) -> Box:
    height, width = picture.strokes.shape
    edges = with_margin(place, width=width, height=height)
    return Box(*edges, since_s - REACH_S, picture.frame.end_s + REACH_S, "text", appearance)


def _standing_since_s(place: Rectangle, picture: _Picture, earlier: Iterable[_Picture]) -> float:
    """A line that is hard to read may have stood there for a while before it was."""
    own, since_s = picture.strokes[cells(place)], picture.frame.start_s
    for other in earlier:
        shared = strokes.standing(other.strokes[cells(place)], own)
        if not strokes.is_standing((0, 0, own.shape[1], own.shape[0]), own, shared):
            break
        since_s = other.frame.start_s
    return since_s


def is_small(line: Line, image: Image.Image) -> bool:
    """Whether a line is cheap enough to hide on weak evidence alone."""
    left, top, right, bottom = line.rectangle
    return (right - left) * (bottom - top) <= _DOUBTFUL_SHARE * image.width * image.height


def _is_slow(picture: _Picture) -> bool:
    return picture.frame.end_s - picture.frame.start_s > _MOTION_S / 2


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
        in_window = find_lines(
            picture.frame.image,
            scale=_WINDOW_SCALE / picture.step,
            window=(left, top, right, bottom),
        )
        read = [
            strokes.whole_line(place, still)
            for line in in_window
            for place in [picture.in_strokes(line.rectangle)]
            if line.is_sure or strokes.is_standing(place, picture.strokes, still)
        ]
        # What the window's edge may have cut through is left for another.
        inner = grown(point, _WINDOW_WIDTH * 0.4, _WINDOW_HEIGHT * 0.3, within=new.shape)
        for place in map(cells, [inner, *read]):
            examined[place], new[place] = picture.strokes[place], 0
        lines += read
    return lines


def _swept(line: Line, picture: _Picture, neighbours: list[_Picture]) -> Rectangle | None:
    """All that a line which does not stand still can pass over within `REACH_S`.

    None if it lies in the scene, as lettering on an instrument does: then it has no even pace.
    """
    place, shape = picture.in_strokes(line.rectangle), picture.strokes.shape
    near = [
        one for one in neighbours if abs(one.frame.start_s - picture.frame.start_s) <= _MOTION_S
    ]
    paces, slack = [], 0.0
    for neighbour in near:
        apart_s = neighbour.frame.start_s - picture.frame.start_s
        if shift := strokes.shift_of(place, picture.strokes, neighbour.strokes):
            paces.append(np.divide(shift, apart_s))
            slack += 1 / abs(apart_s)  # shifts are whole pixels
    is_caption = line.is_sure and line.is_level and bool(near)
    if not paces or np.abs(paces[0] - paces[-1]).max() > slack:
        # A caption whose pace is unknown may have been anywhere along its rows.
        return grown(place, shape[1], 0, within=shape) if is_caption else None
    across, down = np.abs(paces).max(axis=0) * REACH_S
    if across and down and not is_caption:
        return None
    # A ticker or a roll of credits brings more text after it.
    if min(across, down) <= slack * REACH_S:
        across = shape[1] if across > slack * REACH_S else across
        down = shape[0] if down > slack * REACH_S else down
    return grown(place, across, down, within=shape)


def _read_ahead(frames: Iterable[tuple[FullFrame, float | None]]) -> Iterator[_Picture]:
    """Whole readings are started early, one a core."""
    threads = min(core_count(), _MOST_THREADS)
    waiting: deque[_Picture] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for frame, zoom in frames:
            step = 1 + (frame.canvas.width > _STROKES_WIDTH)
            reading = pool.submit(read_whole, frame.image, zoom=zoom) if zoom else None
            steps = strokes.strokes_of(frame.canvas.split(frame.planes), is_halved=step == 2)
            waiting.append(_Picture(frame, steps, step, reading))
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
