"""Lines of text in one picture, found by PP-OCR's detector and confirmed by its recogniser.

The detector alone marks a quarter of clean tissue, in soft blobs. The recogniser alone knows no
Cyrillic, Hebrew or Arabic. So a mark counts if it is a firm, slim bar, or has legible letters.
"""

import threading
from collections.abc import Callable, Iterator
from functools import cache
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from trocar.encoder.runtime import load_onnx
from trocar.errors import LibraryError
from trocar.privacy.text import MODELS
from trocar.privacy.text.regions import Rectangle, cells, grown, overlap, regions

_STRIDE = 32  # the detector takes sides that are multiples of this
_LINE_HEIGHT, _LONGEST_LINE = 48, 960  # pixels, as the recogniser takes a line
# The detector's scores:
_MARKED, _FAINT, _FAIR, _FIRM, _CLEAR, _SOLID = 0.25, 0.4, 0.74, 0.8, 0.87, 0.91
_SLIM, _WORD, _SQUAT = 3.5, 2.4, 1.3  # a mark's length over its thickness
_THINNEST, _THIN, _THICK = 3, 18, 26  # a mark's thickness, in the detector's pixels
_BEST_THICKNESS = 10  # at which the detector tells letters from tissue best
_UNSHRINKING = 1.6  # the detector was taught to mark only the core of a line
_LIKELY, _SURE = 0.7, 0.9  # the recogniser's confidence in a character
_LEVEL, _TILTED = 0.05, 0.3  # the most slope in the mark of a caption, and of a short word
_DULL = 40  # grey levels between the darkest and the brightest of a window

Confidence = Literal["none", "weak", "strong"]

_loading = threading.Lock()


class Line(NamedTuple):
    rectangle: Rectangle
    is_sure: bool
    """Otherwise it may as well be a row of glints, or the holes of a suction tube."""
    is_level: bool
    """As captions are, and lettering on an instrument seldom is."""


class _Mark(NamedTuple):
    """A patch of pixels that the detector scores as text."""

    rectangle: Rectangle  # with the letters' full height, in the image's pixels
    score: float
    thickness: float
    length: float
    slope: float
    is_bar: bool


def find_lines(image: Image.Image, *, scale: float, window: Rectangle | None = None) -> list[Line]:
    """The text of an image, or of a window in it. The detector sees it enlarged by `scale`."""
    lines = []
    for mark in _marks(image, window or (0, 0, *image.size), scale=scale):
        if (confidence := _confidence(mark, image, scale=scale)) != "none":
            lines.append(Line(mark.rectangle, confidence == "strong", mark.slope < _LEVEL))
    return lines


def _marks(image: Image.Image, window: Rectangle, *, scale: float) -> Iterator[_Mark]:
    part = image.crop(window)
    size = [max(round(side * scale / _STRIDE), 1) * _STRIDE for side in part.size]
    seen = part.resize((size[0], size[1]), Image.Resampling.BILINEAR)
    if part.size != image.size and np.ptp(np.asarray(seen.convert("L"))) < _DULL:
        seen = ImageOps.autocontrast(seen)  # each colour alone, which brings out blue on blue
    scores = _network("det")(_tensor(seen))[0][0, 0]
    back = np.tile(np.divide(part.size, size), 2)
    for region in regions(scores > _MARKED):
        width, height = region[2] - region[0], region[3] - region[1]
        if min(width, height) < _THINNEST:
            continue
        margin = _UNSHRINKING * width * height / (2 * (width + height))
        around = back * grown(region, margin, margin, within=scores.shape) + window[:2] * 2
        left, top, right, bottom = around.round().astype(int).tolist()
        is_marked = scores[cells(region)] > _MARKED
        # Spreads along and across the mark, whichever way it slants.
        spreads, axes = np.linalg.eigh(np.cov(np.nonzero(is_marked)))
        thickness, length = np.sqrt(12 * spreads + 1)
        yield _Mark(
            rectangle=(left, top, right, bottom),
            score=float(scores[cells(region)][is_marked].mean()),
            thickness=thickness,
            length=length,
            slope=abs(axes[0, 1]),
            is_bar=is_marked.sum() >= 0.85 * length * thickness,
        )


def _confidence(mark: _Mark, image: Image.Image, *, scale: float) -> Confidence:
    is_blob = mark.length < _SQUAT * mark.thickness and mark.thickness > _LINE_HEIGHT
    if mark.score < _FAINT or is_blob:
        return "none"
    by_shape = _confidence_by_shape(mark)
    if by_shape == "strong" and mark.thickness <= _THICK:
        return "strong"
    characters = max(map(_character_scores, _ways_up(image.crop(mark.rectangle))), key=np.sum)
    if (characters >= _SURE).sum() >= 3:
        return "strong"
    if (characters >= _LIKELY).sum() >= 2:
        return "weak"
    if by_shape == "none" and not (mark.is_bar and mark.score >= _FIRM and len(characters) >= 3):
        return "none"
    if mark.thickness <= _THICK:
        return "weak"
    # Enlarged, tissue and glints make bars too. Large letters still do when they are shrunk.
    side = min(mark.rectangle[2] - mark.rectangle[0], mark.rectangle[3] - mark.rectangle[1])
    around = grown(mark.rectangle, 2 * side, side, within=image.size[::-1])
    shrunk = _marks(image, around, scale=scale * _BEST_THICKNESS / mark.thickness)
    again = (one for one in shrunk if overlap(one.rectangle, mark.rectangle))
    return "weak" if any(_confidence_by_shape(one) != "none" for one in again) else "none"


def _confidence_by_shape(mark: _Mark) -> Confidence:
    slimness = mark.length / mark.thickness
    if not mark.is_bar or slimness < _WORD:
        return "none"
    if slimness >= _SLIM and mark.score >= _FIRM:
        return "strong" if mark.score >= _SOLID else "weak"
    # A short word, as in Arabic. Less is asked of a thin one, which costs little to hide.
    is_thin_word = mark.thickness <= _THIN and mark.slope < _TILTED and mark.score >= _FAIR
    is_level_word = mark.slope < _LEVEL and mark.score >= _CLEAR
    return "weak" if is_thin_word or is_level_word else "none"


def _ways_up(crop: Image.Image) -> Iterator[Image.Image]:
    turns = (90, 270) if crop.height > 1.5 * crop.width else (0,)
    return (crop.rotate(degrees, expand=True) for degrees in turns)


def _character_scores(line: Image.Image) -> NDArray[np.float32]:
    """The recogniser's confidence in each character. Which characters they are is not looked up."""
    width = int(np.clip(_LINE_HEIGHT * line.width / line.height, _STRIDE, _LONGEST_LINE))
    upright = line.resize((width, _LINE_HEIGHT), Image.Resampling.BILINEAR)
    chances = _network("rec")(_tensor(upright))[0][0]
    classes = chances.argmax(axis=1)
    blank, space = 0, chances.shape[1] - 1
    is_new = (np.diff(classes, prepend=blank) != 0) & (classes != blank) & (classes != space)
    return np.asarray(chances.max(axis=1)[is_new])


def _tensor(image: Image.Image) -> NDArray[np.float32]:
    blue_first = np.asarray(image).transpose(2, 0, 1)[None, ::-1]
    return np.ascontiguousarray(blue_first, np.float32) / np.float32(127.5) - np.float32(1)


def _network(role: str) -> Callable[..., list[NDArray[Any]]]:
    with _loading:
        return _loaded(role)


@cache
def _loaded(role: str) -> Callable[..., list[NDArray[Any]]]:
    """From the files of the rapidocr package, whose own code needs OpenCV and is not imported."""
    try:
        file = distribution("rapidocr").locate_file(f"rapidocr/models/{MODELS}_{role}_small.onnx")
        return load_onnx(Path(str(file)).read_bytes())
    except (PackageNotFoundError, OSError) as error:
        raise LibraryError(
            f"burnt-in text cannot be looked for without the {MODELS} models of the package "
            "rapidocr, so no picture may leave the library; install Trocar again"
        ) from error
