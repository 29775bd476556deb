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
from PIL import Image

from trocar.encoder.runtime import load_onnx
from trocar.errors import LibraryError
from trocar.privacy.text import MODELS
from trocar.privacy.text.regions import Rectangle, cells, grown, regions

_STRIDE = 32  # the detector takes sides that are multiples of this
_LINE_HEIGHT, _LONGEST_LINE = 48, 960  # pixels, as the recogniser takes a line
_MARKED, _FAINT, _FIRM, _SOLID = 0.25, 0.4, 0.8, 0.91  # the detector's scores
_SLIM, _SQUAT = 3.5, 1.3  # a mark's length over its thickness
_THINNEST = 3  # pixels
_UNSHRINKING = 1.6  # the detector was taught to mark only the core of a line
_LIKELY, _SURE = 0.7, 0.9  # the recogniser's confidence in a character

_loading = threading.Lock()


class Line(NamedTuple):
    rectangle: Rectangle
    is_sure: bool
    """Otherwise it may as well be a row of glints, or the holes of a suction tube."""


def find_lines(image: Image.Image, *, scale: float) -> list[Line]:
    """Where there is text, in the image's pixels. The detector sees it enlarged by `scale`."""
    size = [max(round(side * scale / _STRIDE), 1) * _STRIDE for side in image.size]
    seen = image.resize((size[0], size[1]), Image.Resampling.BILINEAR)
    scores = _network("det")(_tensor(seen))[0][0, 0]
    back = np.tile(np.divide(image.size, size), 2)
    lines = []
    for mark in regions(scores > _MARKED):
        width, height = mark[2] - mark[0], mark[3] - mark[1]
        if min(width, height) < _THINNEST:
            continue
        margin = _UNSHRINKING * width * height / (2 * (width + height))
        around = grown(mark, margin, margin, within=scores.shape)
        left, top, right, bottom = np.multiply(around, back).round().astype(int).tolist()
        evidence = _evidence(scores[cells(mark)], image.crop((left, top, right, bottom)))
        if evidence != "none":
            lines.append(Line((left, top, right, bottom), is_sure=evidence == "strong"))
    return lines


def _evidence(scores: NDArray[np.float32], crop: Image.Image) -> Literal["none", "weak", "strong"]:
    is_marked = scores > _MARKED
    score = float(scores[is_marked].mean())
    # Spreads along and across the mark, whichever way it slants.
    thickness, length = np.sqrt(12 * np.linalg.eigvalsh(np.cov(np.nonzero(is_marked))) + 1)
    if score < _FAINT or (length < _SQUAT * thickness and thickness > _LINE_HEIGHT):
        return "none"
    is_bar = score >= _FIRM and is_marked.sum() >= 0.85 * length * thickness
    is_slim_bar = is_bar and length >= _SLIM * thickness
    if is_slim_bar and score >= _SOLID:
        return "strong"
    sureness = max(map(_sureness, _ways_up(crop)), key=np.sum)
    if (sureness >= _SURE).sum() >= 3:
        return "strong"
    is_likely = is_slim_bar or (sureness >= _LIKELY).sum() >= 2 or (is_bar and len(sureness) >= 3)
    return "weak" if is_likely else "none"


def _ways_up(crop: Image.Image) -> Iterator[Image.Image]:
    turns = (90, 270) if crop.height > 1.5 * crop.width else (0,)
    return (crop.rotate(degrees, expand=True) for degrees in turns)


def _sureness(line: Image.Image) -> NDArray[np.float32]:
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
