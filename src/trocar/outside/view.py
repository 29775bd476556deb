"""The outline of what the scope shows."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw


@dataclass(frozen=True)
class View:
    outline: NDArray[np.float64]

    def mask(self, width: int, height: int) -> NDArray[np.bool_]:
        image = Image.new("1", (width, height))
        ImageDraw.Draw(image).polygon((self.outline * (width, height)).ravel().tolist(), fill=1)
        return np.array(image)

    def masked(self, jpeg: bytes) -> bytes:
        image, saved = Image.open(io.BytesIO(jpeg)), io.BytesIO()
        pixels = np.asarray(image) * self.mask(*image.size)[..., None]
        Image.fromarray(pixels).save(saved, "JPEG", quality=85)
        return saved.getvalue()


def find_view(jpegs: Sequence[bytes]) -> View:
    return View(np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]]))
