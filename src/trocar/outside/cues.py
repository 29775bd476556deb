"""The few numbers by which a picture is judged."""

import io
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from trocar.outside.view import View

GLIMPSE_SIZE = 56
Cues = NDArray[np.float32]


def cues_of_jpegs(jpegs: Iterable[bytes], view: View) -> Cues:
    mask, rows = view.mask(GLIMPSE_SIZE, GLIMPSE_SIZE), []
    for jpeg in jpegs:
        image = Image.open(io.BytesIO(jpeg))
        image.draft("RGB", (GLIMPSE_SIZE, GLIMPSE_SIZE))
        rows.append(cues_of(np.asarray(image), mask))
    return np.array(rows, np.float32)


def cues_of(glimpse: NDArray[np.uint8], mask: NDArray[np.bool_]) -> Cues:
    pixels = glimpse[mask].astype(np.float32) + 8
    red = pixels[:, 0] > 1.25 * pixels[:, 1]
    return np.array([red.mean()], np.float32)
