"""Principal components of frames' features, for both default models."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from trocar.encoder import FeatureRows

Floats = NDArray[np.float32]

_SPARE_DIRECTIONS = 16
_POWER_ITERATIONS = 2


def centred_sample(picks: Iterable[tuple[FeatureRows, Iterable[int]]]) -> tuple[Floats, Floats]:
    """The numbered frames of each case less their mean, and that mean. No other frame is read."""
    frames = [features[at : at + 1] for features, numbers in picks for at in numbers]
    sample = np.concatenate(frames, dtype=np.float32)
    mean = sample.mean(0)
    sample -= mean
    return sample, mean


def principal_axes(rows: Floats, count: int) -> Floats:
    """As columns, the widest first, of rows whose mean is 0."""
    axes = np.linalg.eigh(rows.T @ rows).eigenvectors[:, ::-1][:, :count]
    return np.ascontiguousarray(axes, dtype=np.float32)


def randomised_axes(rows: Floats, count: int, chance: np.random.Generator) -> Floats:
    """Nearly the same, for rows of thousands of values."""
    basis = chance.standard_normal((rows.shape[1], count + _SPARE_DIRECTIONS), np.float32)
    for _ in range(1 + _POWER_ITERATIONS):
        # With fewer rows than axes, QR fills the basis up with other directions.
        basis = np.linalg.qr(rows.T @ (rows @ basis))[0]
    return basis @ principal_axes(rows @ basis, count)


def scaled_to(rows: Floats, axes: Floats, *, variance: int) -> Floats:
    """The axes, scaled so that the variances of the rows along them add up to `variance`."""
    spread = np.sqrt(np.square(rows @ axes).sum(1).mean() / variance)
    scaled: Floats = axes / (spread or np.float32(1))
    return scaled
