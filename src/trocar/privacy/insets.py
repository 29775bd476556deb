"""Insets: a second picture, such as a room camera's, laid over or beside the scope's view.

Nothing in the body has long, straight edges that lie exactly along rows and columns and meet at a
corner. A rectangle with a clear outline is hidden unless it shows tissue. One with a faint or
brief outline is hidden only if it shows a room.
"""

import io
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from itertools import combinations
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from trocar.cores import core_pool
from trocar.privacy.boxes import Box, joined
from trocar.progress import Progress, silent

Rectangle = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels of a stored frame."""

Content = Literal["tissue", "room", "unknown"]

_STEP, _BLACK = 8, 40  # grey levels, summed over the colours
_SHARPER = 1.6  # times the steps two pixels to either side; a fifth of tissue passes by chance
_BUSY = 3  # times those on the smoother side alone, for an inset full of detail
_COLOUR_STEP = 12  # levels of red less blue
_TOGETHER = 3  # frames that are averaged: tissue moves, and an inset stays
_SHORTEST = 22  # pixels: a tenth of a stored frame
_LARGEST = 0.6  # of the frame
_OBLONG = 1.8  # sides more unequal than a camera's need a very good outline
_LINES = 14  # of each direction, that are tried as sides
# The share of a length that must be an edge:
_STRAIGHT = 0.65  # of a line, to be tried as a side
_FAINT, _FAINT_SIDE = 0.55, 0.38  # of a faint outline, and of each of its sides
_CLEAR, _CLEAR_SIDE = 0.68, 0.52
_UNMISTAKABLE = 0.82  # of an outline seen only once, and of each side of an oblong one
_STILL_THERE = 0.45  # of an outline that was seen a little before or after
_BEYOND_ONE_SIDE = 0.35  # and of a faint one without its best side, which may be a caption's
_FOLLOWED_S, _GAP_S = 60, 5
_PAD = 3  # pixels, for a border and for rounding


def find_insets(
    jpegs: Sequence[bytes],
    times_s: NDArray[np.float64],
    *,
    duration_s: float,
    content_of: Callable[[list[Image.Image]], list[Content]],
    progress: Progress = silent,
) -> list[Box]:
    """The insets of a case's stored frames, with edges in fractions of those frames."""
    # It may come or go at any moment between two stored frames.
    from_s, until_s = np.append(0, times_s[:-1]), np.append(times_s[1:], duration_s)

    def boxes_of(rectangle: Rectangle) -> list[Box]:
        # Of frames that were averaged, only some may hold it.
        seen = sorted(sightings[rectangle])
        if len(seen) <= 2 * _TOGETHER:
            seen = [index for index in seen if _holds(jpegs[index], rectangle)]
        some = [_opened(jpegs[index]) for index in seen[:: len(seen) // 5 + 1]]
        lit = [part for part in (one.crop(rectangle) for one in some) if _is_lit(part)]
        is_clear = rectangle in clear
        if not lit or not _must_hide(content_of(lit), is_clear=is_clear):
            return []
        padded = np.add(rectangle, (-_PAD, -_PAD, _PAD, _PAD)) / some[0].width
        left, top, right, bottom = padded.clip(0, 1).tolist()
        return [
            Box(left, top, right, bottom, float(from_s[index]), float(until_s[index]), "inset")
            for index in _followed(rectangle, seen, jpegs, times_s, is_clear=is_clear)
        ]

    boxes = []
    with core_pool() as pool:
        sightings, clear = _sightings(jpegs, pool, progress)
        for done, found in enumerate(pool.map(boxes_of, sorted(sightings))):
            progress("Checking insets", done, len(sightings))
            boxes += found
    return _outermost(joined(boxes, gap_s=_GAP_S))


def _sightings(
    jpegs: Sequence[bytes], pool: Executor, progress: Progress
) -> tuple[dict[Rectangle, set[int]], set[Rectangle]]:
    """The frames in which each rectangle was seen, and the rectangles with a clear outline."""

    def outlines(indexes: range) -> list[tuple[Rectangle, float, float]]:
        edges = _Edges([jpegs[index] for index in indexes])
        return [(found, *edges.outline(found)) for found in edges.rectangles()]

    every = range(len(jpegs))
    groups = [every[first : first + _TOGETHER] for first in every[::_TOGETHER]]
    sightings: dict[Rectangle, set[int]] = {}
    recent: deque[Rectangle] = deque(maxlen=16)
    clear: set[Rectangle] = set()
    for indexes, outlined in zip(groups, pool.map(outlines, groups), strict=True):
        progress("Looking for insets", indexes[0], len(jpegs))
        for found, whole, weakest in outlined:
            same = next((one for one in recent if _distance(one, found) <= 2), found)
            if same not in recent:
                recent.append(same)
            sightings.setdefault(same, set()).update(indexes)
            is_again = len(sightings[same]) > len(indexes) or len(jpegs) < 2 * _TOGETHER
            if whole >= (_CLEAR if is_again else _UNMISTAKABLE) and weakest >= _CLEAR_SIDE:
                clear.add(same)
    return sightings, clear


def _must_hide(contents: list[Content], *, is_clear: bool) -> bool:
    if is_clear:
        return "room" in contents or contents.count("tissue") < len(contents) / 2
    return contents.count("room") >= len(contents) / 2


def _holds(jpeg: bytes, rectangle: Rectangle, *, one_side_will_do: bool = True) -> bool:
    edges = _Edges([jpeg])
    return edges.outline(rectangle)[0] >= _STILL_THERE and (
        one_side_will_do or edges.beyond_best_side(rectangle) >= _BEYOND_ONE_SIDE
    )


def _followed(
    rectangle: Rectangle,
    seen: list[int],
    jpegs: Sequence[bytes],
    times_s: NDArray[np.float64],
    *,
    is_clear: bool,
) -> set[int]:
    """The frames that hold it. Its edges fade where it is as dark as the tissue behind it."""
    holding = set(seen)
    for start in seen:
        for step in (-1, 1):
            index, last_s = start + step, times_s[start]
            while 0 <= index < len(jpegs) and index not in holding:
                if _holds(jpegs[index], rectangle, one_side_will_do=is_clear):
                    holding.add(index)
                    last_s = times_s[index]
                elif abs(times_s[index] - last_s) > min(_FOLLOWED_S, 2 * len(seen)):
                    break
                index += step
    return holding


def _outermost(boxes: list[Box]) -> list[Box]:
    """Without those that another covers, such as a door within the inset."""

    def covers(outer: Box, inner: Box) -> bool:
        starts = outer.left <= inner.left and outer.top <= inner.top
        ends = outer.right >= inner.right and outer.bottom >= inner.bottom
        return starts and ends and outer.start_s <= inner.start_s and outer.end_s >= inner.end_s

    return [box for box in boxes if not any(one != box and covers(one, box) for one in boxes)]


class _Edges:
    """The upright and level edges that some frames share, summed along their lines."""

    def __init__(self, jpegs: Sequence[bytes]) -> None:
        frames = np.array([[np.asarray(band) for band in _opened(one).split()] for one in jpegs])
        planes = frames.sum(axis=0, dtype=np.int16) // len(frames)
        self._size = planes.shape[1]
        self._columns, self._rows = _running_edges(planes.swapaxes(1, 2)), _running_edges(planes)

    def rectangles(self) -> list[Rectangle]:
        """The best framed ones, and the widest around each. A side may be the frame's own."""
        size = self._size
        across, down = (
            [pair for pair in combinations(lines, 2) if pair[1] - pair[0] >= _SHORTEST]
            for lines in ([0, *_lines(sums[0]), size] for sums in (self._columns, self._rows))
        )
        tried = np.array([(x0, y0, x1, y1) for x0, x1 in across for y0, y1 in down])
        tried = tried[(tried[:, 2:] - tried[:, :2]).prod(axis=1) <= _LARGEST * size**2]
        framed, weakest, length = self._support(tried)
        # A short outline is more easily an accident, and must be the more complete.
        enough = np.maximum(_FAINT, _FAINT + 0.2 - 0.4 * length / size)
        sides = tried[:, 2:] - tried[:, :2]
        is_oblong = sides.max(axis=1) > _OBLONG * sides.min(axis=1)
        least = np.where(is_oblong, _UNMISTAKABLE, _FAINT_SIDE)
        passing = (framed >= enough) & (weakest >= least)
        rest = tried[passing][np.argsort((length * (_FAINT - framed))[passing], kind="stable")]
        found: list[Rectangle] = []
        while len(rest):
            # A straight line within an inset frames a part of it just as well, so offer both.
            best = rest[0]
            overlaps = ((rest[:, :2] < best[2:]) & (rest[:, 2:] > best[:2])).all(axis=1)
            around = rest[((rest[:, :2] <= best[:2]) & (rest[:, 2:] >= best[2:])).all(axis=1)]
            widest = around[(around[:, 2:] - around[:, :2]).prod(axis=1).argmax()]
            found += {(x0, y0, x1, y1) for x0, y0, x1, y1 in (best.tolist(), widest.tolist())}
            rest = rest[~overlaps]
        return found

    def outline(self, rectangle: Rectangle) -> tuple[float, float]:
        """The share of its whole outline that is an edge, and of its weakest side."""
        whole, weakest, _ = self._support(np.array([rectangle]))
        return float(whole[0]), float(weakest[0])

    def beyond_best_side(self, rectangle: Rectangle) -> float:
        """The share of its other sides that is an edge; 1 if too little of them can be seen."""
        sides = self._sides(np.array([rectangle]))[..., 0]
        on_edge, length = sides.sum(axis=1) - sides[:, sides[0].argmax()]
        return float(on_edge / length) if length > _SHORTEST / 2 else 1.0

    def _sides(self, rectangles: NDArray[np.int64]) -> NDArray[np.int16]:
        """By side and rectangle, the pixels that are an edge, and those where one could show."""
        left, top, right, bottom = rectangles.T
        sides = [(self._columns, at, top, bottom) for at in (left, right)]
        sides += [(self._rows, at, left, right) for at in (top, bottom)]
        counts = [sums[:, at, stop] - sums[:, at, start] for sums, at, start, stop in sides]
        return np.array(counts).swapaxes(0, 1)

    def _support(self, rectangles: NDArray[np.int64]) -> tuple[NDArray[np.float64], ...]:
        """Of the sides, where they can be seen: the share that is edge, the least, the length."""
        on_edge, lengths = self._sides(rectangles)
        shares = np.where(lengths > _SHORTEST / 2, on_edge / np.maximum(lengths, 1), 1)
        length = lengths.sum(axis=0)
        return on_edge.sum(axis=0) / np.maximum(length, 1), shares.min(axis=0), length


def _running_edges(planes: NDArray[np.int16]) -> NDArray[np.int16]:
    """Running counts along each row: of steps, and of where one could show.

    None can at the frame's own border, or between black and black.
    """
    size, light = planes.shape[1], planes.sum(axis=0, dtype=np.int16)
    # Over two rows, since scaling may have spread the step.
    steps = np.abs(planes[:, 2:] - planes[:, :-2]).sum(axis=0, dtype=np.int16)
    above, below = steps[:-4], steps[4:]
    beside = np.minimum(
        (above + below) * np.float32(_SHARPER / 2), (np.minimum(above, below) + _STEP) * _BUSY
    )
    is_edge = steps[2:-2] > np.maximum(beside, _STEP)
    is_edge[3:-3] |= _colour_edges(planes)
    could_show = (np.maximum(light[2:], light[:-2])[2:-2] > _BLACK) | is_edge
    sums = np.zeros((2, size + 1, size + 1), np.int16)
    np.cumsum([is_edge, could_show], axis=2, dtype=np.int16, out=sums[:, 3:-4, 1:])
    return sums


def _colour_edges(planes: NDArray[np.int16]) -> NDArray[np.bool_]:
    """Steps between equally bright colours, which video and JPEG spread over more rows."""
    redness = planes[0] - planes[2]
    steps = np.abs(redness[4:] - redness[:-4])
    return np.asarray(steps[4:-4] > np.maximum(steps[:-8], steps[8:]) * 2 + _COLOUR_STEP)


def _is_lit(part: Image.Image) -> bool:
    return bool((np.asarray(part).sum(axis=2) > _BLACK).mean() > 0.2)


def _lines(sums: NDArray[np.int16]) -> list[int]:
    """The boundaries with the longest and most complete straight edges, in order."""
    # A short, unbroken edge must outrank the long, patchy ones that texture makes by chance.
    shares = (sums[:, _SHORTEST:] - sums[:, :-_SHORTEST]) / _SHORTEST
    straight = (shares - _STRAIGHT).clip(0).sum(axis=1)
    strength = np.convolve(straight, (1, 2, 1), "same") * (straight > 0)
    lines = []
    for _ in range(_LINES):
        if not strength[best := int(strength.argmax())]:
            break
        lines.append(best)
        strength[max(best - 3, 0) : best + 4] = 0
    return sorted(lines)


def _distance(first: Rectangle, second: Rectangle) -> int:
    return max(abs(one - other) for one, other in zip(first, second, strict=True))


def _opened(jpeg: bytes) -> Image.Image:
    return Image.open(io.BytesIO(jpeg), formats=["JPEG"])
