"""The even time steps at which a case has descriptors, and vector helpers for them."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from trocar.encoder import FeatureRows, Features
from trocar.training.arrays import Times, slices

Vectors = NDArray[np.float32]  # the last axis is the vector
Counts = NDArray[np.intp]

_SLICE_FRAMES = 64


def step_count(duration_s: float, step_s: float) -> int:
    return max(1, math.ceil(duration_s / step_s - 1e-6))


def steps_between(start_s: float, end_s: float, step_s: float, *, count: int) -> slice:
    """The steps of a moment, in a case that has `count`. There is always one."""
    first = min(round(start_s / step_s), count - 1)
    return slice(first, min(max(round(end_s / step_s), first + 1), count))


def nearest(times_s: Times, wanted_s: Times) -> NDArray[np.intp]:
    """The index of the nearest of some ascending times to each wanted one."""
    return ((times_s[:-1] + times_s[1:]) / 2).searchsorted(wanted_s)


def at_steps(vectors: Vectors, times_s: Times, *, duration_s: float, step_s: float) -> Vectors:
    """One vector a step: the mean of the frames that are closest to it, else the nearest frame."""
    steps_s = np.arange(step_count(duration_s, step_s), dtype=float) * step_s
    stepped = vectors[nearest(times_s, steps_s)]
    steps, firsts, sizes = np.unique(
        nearest(steps_s, times_s), return_index=True, return_counts=True
    )
    sums = np.add.reduceat(vectors, firsts)
    sums /= sizes[:, None]
    stepped[steps] = sums
    return stepped


def reduced(features: FeatureRows, reduce: Callable[[Features], Vectors]) -> Vectors:
    """`reduce` applied to every frame's features, in batches so that memory stays flat."""
    return np.concatenate([reduce(some) for some in slices(features, frames=_SLICE_FRAMES)])


def sliding_sums(rows: Vectors, length: int) -> Vectors:
    """The sum of each window of `length` consecutive rows."""
    if len(rows) < 2 * length - 1:  # few sums: each is the last, with one row in and one out
        changes = [rows[:length].sum(axis=0, keepdims=True), rows[length:] - rows[:-length]]
        return np.cumsum(np.concatenate(changes), axis=0)
    sums, summed = rows, 1  # doubling is several times quicker than `cumsum`
    for bit in f"{length:b}"[1:]:
        sums, summed = sums[:-summed] + sums[summed:], 2 * summed
        if bit == "1":
            sums = sums[:-1]
            sums += rows[summed:]
            summed += 1
    return sums


def unit(vectors: Vectors) -> Vectors:
    """Vectors scaled to length 1. A zero vector stays zero."""
    scaled: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled
