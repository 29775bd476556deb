"""Strokes: sharp upright edges. Those of lettering stand still while tissue moves."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from trocar.privacy.boxes import APPEARANCE_BITS
from trocar.privacy.text.regions import Rectangle, cells, grown

Strokes = NDArray[np.int16]
"""At each pixel, the step in brightness or colour from its left to its right."""

SHARP = 12  # grey levels
_CELL_HEIGHT, _CELL_WIDTH = 8, 16
_FEWEST_IN_WORD = 12  # pixels of rising edge in two cells, and as many of falling edge
_ALIKE = 0.6  # the correlation of a line with itself in another picture


def strokes_of(planes: Sequence[NDArray[np.uint8]], *, is_halved: bool) -> Strokes:
    """From a picture's luma and its two chroma planes, which are of half the size.

    Colour counts where it changes far more than brightness does, as for blue letters on red.
    """
    luma, *chroma = planes
    strokes = _steps(np.asarray(Image.fromarray(luma).reduce(2)) if is_halved else luma)
    blue, red = map(_steps, chroma)
    colour = np.where(np.abs(blue) >= np.abs(red), blue, red)
    if not is_halved:
        colour = colour.repeat(2, axis=0).repeat(2, axis=1)
    return np.where(2 * np.abs(colour) > 3 * np.abs(strokes), colour, strokes)


def _steps(plane: NDArray[np.uint8]) -> Strokes:
    steps = np.zeros(plane.shape, np.int16)
    np.subtract(plane[:, 2:], plane[:, :-2], out=steps[:, 1:-1], dtype=np.int16)
    return steps


def standing(first: Strokes, second: Strokes) -> Strokes:
    """The sharp strokes that two pictures share, and 0 elsewhere."""
    weaker = np.minimum(np.abs(first), np.abs(second))
    is_shared = (weaker >= SHARP) & (np.abs(first - second) < weaker)
    return np.asarray(second * is_shared)


def likeliest_word(strokes: Strokes) -> tuple[int, int] | None:
    """The x and y at which rising and falling strokes alternate most densely, if any do."""
    rows, columns = strokes.shape[0] // _CELL_HEIGHT, strokes.shape[1] // _CELL_WIDTH
    if rows < 1 or columns < 2:
        return None
    whole = strokes[: rows * _CELL_HEIGHT, : columns * _CELL_WIDTH]

    def counts(flags: NDArray[np.bool_]) -> NDArray[np.uint8]:
        strips = flags.view(np.uint8).reshape(rows, _CELL_HEIGHT, -1).sum(axis=1, dtype=np.uint8)
        return np.asarray(strips.reshape(rows, columns, -1).sum(axis=2, dtype=np.uint8))

    both = np.minimum(counts(whole > 0), counts(whole < 0))
    pairs = 2 * np.minimum(both[:, 1:], both[:, :-1])  # a lone wire or glint fills one cell
    row, column = np.unravel_index(pairs.argmax(), pairs.shape)
    if pairs[row, column] < _FEWEST_IN_WORD:
        return None
    return int(column + 1) * _CELL_WIDTH, int(row) * _CELL_HEIGHT + _CELL_HEIGHT // 2


def whole_line(line: Rectangle, still: Strokes) -> Rectangle:
    """A line with the like strokes on either side of it, since often only a part is detected."""
    left, top, right, bottom = line
    height = bottom - top
    band = np.abs(still[top + height // 4 : bottom - height // 4])
    own = band[:, left:right]
    if not own.any():
        return line
    is_stroke = (band >= 0.6 * np.median(own[own > 0])).mean(axis=0) >= 0.3
    columns = np.flatnonzero(is_stroke)
    for column in columns[columns >= right].tolist():
        right = column + 1 if column - right <= height else right
    for column in columns[columns < left][::-1].tolist():
        left = column if left - column <= height else left
    return left, top, right, bottom


def is_standing(line: Rectangle, strokes: Strokes, still: Strokes) -> bool:
    """Whether most of a line's strongest strokes are among the `still` ones."""
    strength = np.abs(strokes[cells(line)])
    strongest = strength >= np.percentile(strength, 90)
    return bool((still[cells(line)][strongest] != 0).mean() >= 0.6)


def appearance_of(line: Rectangle, strokes: Strokes) -> int:
    """A random projection of a line's strong strokes, to bits: too few to read anything from."""
    own = strokes[cells(line)]
    columns = (np.sign(own) * (np.abs(own) >= np.abs(own).max() / 3)).sum(axis=0)
    bits = _projection(strokes.shape[1])[:, line[0] : line[2]] @ columns > 0
    return sum(1 << place for place in np.flatnonzero(bits).tolist())


@cache
def _projection(width: int) -> NDArray[np.float64]:
    return np.random.RandomState(0).randn(APPEARANCE_BITS, width)  # the same in every NumPy


def shift_of(line: Rectangle, strokes: Strokes, other: Strokes) -> tuple[int, int] | None:
    """How far right and down a line lies in another picture, unless it is not to be found."""
    height, width = strokes.shape
    around = grown(line, width / 4, height / 6, within=strokes.shape)
    patch, field = (a.astype(np.float32) for a in (strokes[cells(line)], other[cells(around)]))
    spectrum = np.fft.rfft2(field) * np.conj(np.fft.rfft2(patch, field.shape))
    match = np.fft.irfft2(spectrum, field.shape)
    down, right = map(int, np.unravel_index(match.argmax(), match.shape))
    found = np.roll(field, (-down, -right), (0, 1))[: patch.shape[0], : patch.shape[1]]
    if match[down, right] <= _ALIKE * np.linalg.norm(patch) * np.linalg.norm(found):
        return None
    return around[0] + right - line[0], around[1] + down - line[1]
