"""Array types, and small functions of a case's features and frame times."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trocar.encoder import FeatureRows, Features

Arrays = dict[str, NDArray[Any]]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Times = Doubles  # in seconds
Integers = NDArray[np.int64]
Probabilities = NDArray[np.floating[Any]]  # the last axis follows the model's labels
OnlineStep = Callable[[Features, float], Probabilities]  # takes one frame's features and its time


def slices(features: FeatureRows, *, frames: int = 512) -> Iterator[Features]:
    """A case's features in batches, so that a long case takes no more memory than a short one."""
    for first in range(0, len(features), frames):
        yield features[first : first + frames]


def run_online(step: OnlineStep, features: FeatureRows, times_s: Times) -> Probabilities:
    """What an online model says at each frame of a whole case."""
    frames = (frame for batch in slices(features) for frame in batch)
    return np.stack([step(*pair) for pair in zip(frames, times_s.tolist(), strict=True)])


def starts_between(times_s: Times) -> Times:
    """When each frame's label starts offline: halfway between that frame and the one before."""
    return np.concatenate([[0.0], (times_s[:-1] + times_s[1:]) / 2])


def normalised(weights: Probabilities) -> Doubles:
    """Weights scaled to sum to 1 along the last axis."""
    return np.asarray(weights / weights.sum(-1, keepdims=True))
