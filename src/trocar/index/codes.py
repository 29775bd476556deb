"""The arrays stored for each case so that it can be searched: descriptors, codes, sketches."""

import numpy as np
from numpy.typing import NDArray

from trocar.index.steps import Vectors
from trocar.training import Arrays
from trocar.training.arrays import Times

BLOCK_STEPS = 8
WIDTHS = (1, 2, 3, 4, 5, 6, 8, 11, 16, 23, 32, 45, 64, 128, 256)  # in blocks
FIXED_POINT = 32767  # int16 is finer than float16 between -1 and 1, and quicker to convert
# The stored names of the sketches' arrays. They have nothing to do with a file's fingerprint.
SKETCHES, SKETCH_CENTRE, SKETCH_BITS = "fingerprints", "fingerprint_centre", "fingerprint_bits"


def pack_descriptors(descriptors: Vectors) -> Arrays:
    """The descriptors, and for each block of steps a code: their sum, quantised to int8.

    `code_norms` holds the norm of the sum of each of `WIDTHS` consecutive blocks, which turns a dot
    product into a cosine.
    """
    sums = np.add.reduceat(descriptors, np.arange(0, len(descriptors), BLOCK_STEPS))
    scales = np.maximum(np.abs(sums).max(axis=1), 1e-12) / 127
    codes = np.rint(sums / scales[:, None]).astype(np.int8)
    running = np.zeros((len(codes) + 1, codes.shape[1]))
    np.cumsum(codes * scales[:, None], axis=0, out=running[1:])
    stops = np.minimum(np.arange(len(codes)) + np.array(WIDTHS)[:, None], len(codes))
    norms = [np.linalg.norm(running[stop] - running[:-1], axis=1) for stop in stops]
    return {
        "descriptors": _fixed(descriptors),
        "codes": codes,
        "code_scales": scales,
        "code_norms": np.maximum(norms, 1e-12).astype(np.float32),
    }


def pack_sketches(sketches: Vectors, times_s: Times) -> Arrays:
    """The frames' sketches, which `sources` matches."""
    centre = sketches.mean(axis=0)
    return {
        SKETCHES: _fixed(sketches),
        SKETCH_CENTRE: centre,
        SKETCH_BITS: to_bits(sketches, centre),
        "times_s": np.asarray(times_s, np.float64),
    }


def to_bits(sketches: Vectors, centre: Vectors) -> NDArray[np.uint64]:
    """A binary hash, (word, frame): whether each value is above the case's mean."""
    return np.packbits(sketches > centre, axis=1).view(np.uint64).T


def _fixed(vectors: Vectors) -> NDArray[np.int16]:
    scaled = np.clip(vectors, -1, 1)
    scaled *= FIXED_POINT
    return np.rint(scaled, out=scaled).astype(np.int16)
