"""Reading a case's features a few at a time, so that its length does not matter to memory."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from trocar.encoder import FeatureRows, Features


def slices(features: FeatureRows, *, frames: int = 512) -> Iterator[Features]:
    for first in range(0, len(features), frames):
        yield features[first : first + frames]


def each_frame(features: FeatureRows) -> Iterator[NDArray[np.float16]]:
    for some in slices(features):
        yield from some
