"""The small picture that stands for one moment of a recording."""

import io
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

FRAME_SIZE = 224
_JPEG_QUALITY = 80

Pixels = NDArray[np.uint8]
"""RGB, height by width by 3."""


@dataclass(frozen=True, slots=True)
class Frame:
    """The upright picture area at `time_s`, squeezed to a `FRAME_SIZE` square.

    The JPEG is what gets stored and what the encoder reads, so that indexing, training and
    live use all see the same pixels.
    """

    time_s: float
    jpeg: bytes = field(repr=False)

    @classmethod
    def from_pixels(cls, time_s: float, pixels: Pixels) -> Self:
        jpeg = io.BytesIO()
        Image.fromarray(pixels).save(jpeg, "JPEG", quality=_JPEG_QUALITY)
        return cls(time_s, jpeg.getvalue())

    def pixels(self) -> Pixels:
        return np.asarray(Image.open(io.BytesIO(self.jpeg)))
