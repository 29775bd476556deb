"""The one way from stored frames to a network's input, for training and inference alike."""

from collections.abc import Iterable
from io import BytesIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image


def to_pixels(frames: Iterable[bytes]) -> NDArray[np.uint8]:
    """JPEG frames as RGB, shaped (frame, row, column, colour). Networks normalise it themselves."""
    return np.stack([np.asarray(Image.open(BytesIO(jpeg), formats=["JPEG"])) for jpeg in frames])
