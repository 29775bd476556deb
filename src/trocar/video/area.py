"""Finding the picture inside a recorder's black surround."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trocar.video.frame import Pixels

SURVEY_SIZE = 224
SURVEYED_PICTURES = 12

_PALEST_BLACK = 36  # a surround recorded in the wrong range is dark grey
_PALEST_PANEL, _STRONGEST_PANEL = 56, 96  # the mean of its channels, and the greatest
_FLAT = 3
_NOISE = 10
_EDGE_STEP = 16
_STROKE = 5  # pixels; lettering is thinner than this
_THINNEST_BORDER = 0.015
_SMALLEST_SIDE = 0.25
_MOST = 0.7  # of a picture

Levels = NDArray[np.int16]
Mask = NDArray[np.bool_]


@dataclass(frozen=True, slots=True)
class PictureArea:
    """A rectangle, in fractions of the upright picture's width and height."""

    left: float = 0.0
    top: float = 0.0
    right: float = 1.0
    bottom: float = 1.0

    def in_pixels(self, width: int, height: int) -> tuple[int, int, int, int]:
        """Left, top, right and bottom in a picture of this size."""
        left, top = round(self.left * width), round(self.top * height)
        return left, top, round(self.right * width), round(self.bottom * height)


def is_lit(pixels: Pixels) -> bool:
    """Whether enough of the picture shows to say anything about its area."""
    return bool((pixels[::4, ::4].max(axis=2) > _PALEST_BLACK).mean() > 0.05)


def filmed(pictures: Sequence[Pixels]) -> list[Pixels]:
    """The lit pictures that come from the camera or, if none does, all the lit ones.

    A "no signal" screen, colour bars or a title card fill the frame, and would hide its surround.
    """
    lit = list(filter(is_lit, pictures))
    return [picture for picture in lit if not _is_made_by_recorder(picture)] or lit


def _is_made_by_recorder(pixels: Pixels) -> bool:
    """Whether most of a picture is of one bright colour, or in patches of flat ones."""
    planes = np.moveaxis(pixels[::4, ::4], 2, 0).astype(np.int16)
    is_bright = planes.max(axis=0) > _PALEST_BLACK
    usual = np.median(planes.reshape(3, -1), axis=1)
    is_usual = np.abs(planes - usual[:, None, None]).max(axis=0) <= _NOISE
    is_flat = np.abs(planes[:, 1:, 1:] - planes[:, :-1, :-1]).max(axis=0) <= 1
    return bool(max((is_usual & is_bright).mean(), (is_flat & is_bright[1:, 1:]).mean()) > _MOST)


def find_area(pictures: Sequence[Pixels]) -> PictureArea:
    """The box around the view, from whole, upright pictures of `SURVEY_SIZE` square.

    A border is black, or of one dark colour, and ends in a sharp edge. A dark scene fades,
    and is kept. When in doubt the answer is the whole picture.
    """
    planes = [np.moveaxis(picture, 2, 0).copy() for picture in filmed(pictures)]
    if not planes:
        return PictureArea()
    levels = _usual_levels(planes)
    area = _box(levels - min(int(np.percentile(levels, 3)), _PALEST_BLACK))
    if area == PictureArea() and (panel := _panel_colour(planes)) is not None:
        return _box(_usual_levels([np.abs(one - panel[:, None, None]) for one in planes]))
    return area


def _usual_levels(planes: Sequence[Pixels | Levels]) -> Levels:
    # The upper quartile looks past dark moments, but also past a title card or a flash.
    levels = np.array([np.maximum.reduce(one) for one in planes], np.int16)
    return np.asarray(np.sort(levels, axis=0)[len(planes) * 3 // 4])


def _panel_colour(planes: Sequence[Pixels]) -> Levels | None:
    """The one dark colour that runs round most of the frame, as a recorder's own panel does."""
    sides = [side for p in planes for side in (p[:, 1], p[:, -2], p[:, :, 1], p[:, :, -2])]
    rim = np.concatenate(sides, axis=1).astype(np.int16)
    colour: Levels = np.median(rim, axis=1).astype(np.int16)
    is_flat = (np.abs(rim - colour[:, None]).max(axis=0) <= _FLAT).mean() >= 0.6
    is_dark = colour.max() <= _STRONGEST_PANEL and colour.mean() <= _PALEST_PANEL
    return colour if is_flat and is_dark and colour.max() > _NOISE else None


def _box(levels: Levels) -> PictureArea:
    """The box around what stands out from a surround of level 0."""
    view = _main_region(levels > _NOISE)
    if not view.any():
        return PictureArea()
    left, right = _margins(levels, view)
    top, bottom = _margins(levels.T, view.T)
    if 1 - max(left + right, top + bottom) < _SMALLEST_SIDE:
        return PictureArea()
    return PictureArea(left, top, 1 - right, 1 - bottom)


def _main_region(lit: Mask) -> Mask:
    """What is lit, less lettering and patches much smaller than the largest, such as a clock."""
    rest = ~_grow(~lit, _STROKE // 2)
    regions: list[Mask] = []
    while rest.any() and len(regions) < 16:
        row = int(rest.sum(axis=1).argmax())
        region = np.zeros_like(rest)
        region[row, np.flatnonzero(rest[row])[rest[row].sum() // 2]] = True
        while ((grown := _grow(region, 1) & rest) != region).any():
            region = grown
        regions.append(region)
        rest &= ~region
    largest = max((int(region.sum()) for region in regions), default=0)
    kept = [region for region in regions if region.sum() > largest / 4]
    return _grow(np.any(kept, axis=0), _STROKE // 2) if kept else rest


def _grow(mask: Mask, steps: int) -> Mask:
    grown = mask.copy()
    for _ in range(steps):
        for lines in (grown, grown.T):
            lines[1:] |= lines[:-1]
            lines[:-1] |= lines[1:]
    return grown


def _margins(levels: Levels, view: Mask) -> tuple[float, float]:
    """The borders at the start and the end of the rows, as fractions of a row."""
    sides = _left_margin(levels, view), _left_margin(levels[:, ::-1], view[:, ::-1])
    # Where the view fades into the dark on one side, the other side is the best guide.
    guide = max((width for width, is_sharp in sides if is_sharp), default=0.0)
    first, second = (width if is_sharp else min(width, guide) for width, is_sharp in sides)
    return (
        first if first >= _THINNEST_BORDER else 0.0,
        second if second >= _THINNEST_BORDER else 0.0,
    )


def _left_margin(levels: Levels, view: Mask) -> tuple[float, bool]:
    """How far the view keeps from the left, and whether it begins there with a sharp edge."""
    length = view.shape[1]
    rows = np.flatnonzero(view.any(axis=1))
    starts = view[rows].argmax(axis=1)
    margin = int(starts.min())
    outside, inside, deeper = (levels[rows, (starts + by).clip(0, length - 1)] for by in (-2, 3, 8))
    is_sharp = (inside - outside >= _EDGE_STEP) & (inside - outside > deeper - inside)
    outermost = starts <= margin + length // 40
    return margin / length, bool((is_sharp & outermost).sum() >= max(outermost.sum() / 4, 12))
