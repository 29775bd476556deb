"""Count sketches: short vectors that nearly keep the angles between features, untrained."""

import hashlib
from functools import cache

import numpy as np

from trocar.encoder import Features
from trocar.index.steps import Vectors, unit

SKETCH_SIZE = 256


def sketch(features: Features) -> Vectors:
    """A count sketch of each frame's grid: features get fixed random signs and are added up."""
    flat = features.reshape(len(features), -1)
    folded = np.zeros((len(flat), -(-flat.shape[1] // SKETCH_SIZE) * SKETCH_SIZE), np.float32)
    folded[:, : flat.shape[1]] = flat
    folded *= _signs(folded.shape[1])
    return unit(folded.reshape(len(flat), -1, SKETCH_SIZE).sum(axis=1))


@cache
def _signs(count: int) -> Vectors:
    # From a hash, since NumPy does not promise the same random stream in every version.
    noise = np.frombuffer(hashlib.shake_128(b"trocar sketch").digest(count), np.uint8)
    return np.where(noise < 128, -1, 1).astype(np.float32)
