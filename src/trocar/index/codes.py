"""What is stored of a case so that it can be found."""

import numpy as np
from numpy.typing import NDArray

from trocar.index.steps import Times, Vectors
from trocar.training import Arrays

BLOCK_STEPS = 8
WIDTHS = (1, 2, 3, 4, 5, 6, 8, 11, 16, 23, 32, 45, 64, 128, 256)  # in blocks
FIXED_POINT = 32767  # int16 is finer than float16 between -1 and 1, and quicker to convert


def pack_descriptors(descriptors: Vectors) -> Arrays:
    """The descriptors, and a code for each block of steps: its sum, a byte a dimension.

    With them go the norms of the sums of `WIDTHS` blocks, which turn dot products into cosines.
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


def pack_sketches(fingerprints: Vectors, times_s: Times) -> Arrays:
    centre = fingerprints.mean(axis=0)
    return {
        "fingerprints": _fixed(fingerprints),
        "fingerprint_centre": centre,
        "fingerprint_bits": to_bits(fingerprints, centre),
        "times_s": np.asarray(times_s, np.float64),
    }


def to_bits(fingerprints: Vectors, centre: Vectors) -> NDArray[np.uint64]:
    """On which side of its case's centre each value lies, as (word, frame)."""
    return np.packbits(fingerprints > centre, axis=1).view(np.uint64).T


def _fixed(vectors: Vectors) -> NDArray[np.int16]:
    scaled = np.clip(vectors, -1, 1)
    scaled *= FIXED_POINT
    return np.rint(scaled, out=scaled).astype(np.int16)
