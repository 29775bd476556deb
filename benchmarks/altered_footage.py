"""Operations as another hospital might hand them over: recoloured, zoomed, and thinned."""

import zlib
from dataclasses import replace
from functools import cache

import numpy as np
from PIL import Image

from trocar.encoder import to_pixels
from trocar.training import Operation
from trocar.video.frame import FRAME_SIZE, Frame, Pixels

_KEPT_SHARE = 0.25


def altered(operation: Operation) -> Operation:
    """A random quarter of the frames, at their true times, seen through another camera.

    The camera follows from the operation's name, so every model meets the same pictures.
    """
    random = np.random.default_rng(zlib.crc32(operation.name.encode()))
    camera = _Camera(random)
    kept = np.flatnonzero(random.random(len(operation.times_s)) < _KEPT_SHARE).tolist()
    pictures = (to_pixels([operation.frames[number]])[0] for number in kept)
    frames = [Frame.from_pixels(0, camera.filmed(picture)).jpeg for picture in pictures]
    return replace(
        operation,
        times_s=operation.times_s[kept],
        frames=frames,
        features=cache(lambda encoder: encoder.encode(frames)),
    )


class _Camera:
    """A white balance, gamma, saturation and zoom, each well away from the original's."""

    def __init__(self, random: np.random.Generator) -> None:
        def factor(least: float, most: float) -> float:
            return float(np.exp(random.choice([-1, 1]) * random.uniform(least, most)))

        self._gains = np.array([factor(0.08, 0.2) for _ in "RGB"])
        self._gamma, self._saturation = factor(0.2, 0.4), factor(0.25, 0.5)
        side = FRAME_SIZE / random.uniform(1.25, 1.5)
        left, top = (FRAME_SIZE - side) * random.uniform(0.3, 0.7, 2)
        self._box = left, top, left + side, top + side

    def filmed(self, picture: Pixels) -> Pixels:
        zoomed = Image.fromarray(picture).resize(picture.shape[:2], box=self._box)
        colours = (np.asarray(zoomed) / 255) ** self._gamma * self._gains
        grey = colours.mean(2, keepdims=True)
        return (255 * (grey + self._saturation * (colours - grey)).clip(0, 1)).astype(np.uint8)
