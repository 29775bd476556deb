"""Principal component analysis of frame features, for the default recipes."""

from collections.abc import Iterable

import numpy as np

from trocar.encoder import FeatureRows
from trocar.training.arrays import Floats

_OVERSAMPLING, _POWER_ITERATIONS = 16, 2
_SPREAD_GAIN = 7  # on real footage, it then varies a little more than the whole grid does


def centred_sample(picks: Iterable[tuple[FeatureRows, Iterable[int]]]) -> tuple[Floats, Floats]:
    """The chosen frames of each case, less their mean, and that mean."""
    frames = [features[at : at + 1] for features, numbers in picks for at in numbers]
    sample = np.concatenate(frames, dtype=np.float32)
    mean = sample.mean(0)
    sample -= mean
    return sample, mean


def spread(grids: Floats) -> Floats:
    """Each channel's standard deviation over a frame's cells, scaled up: (frame, channel).

    It says what stands out in the view, as an instrument does, whatever its place or the colours.
    """
    return np.asarray(_SPREAD_GAIN * grids.std((1, 2)))


def principal_axes(rows: Floats, count: int, *, seed: int = 0) -> Floats:
    """The first principal axes, as columns. Those that too few rows leave undefined are zero.

    It is Halko et al.'s randomised SVD. Importing scikit-learn's would take longer than running it.
    """
    axes = np.zeros((rows.shape[1], min(count, rows.shape[1])), np.float32)
    if rows.any():
        rows = rows - rows.mean(0)
        shape = len(rows), min(count + _OVERSAMPLING, *rows.shape)
        scores = np.random.default_rng(seed).standard_normal(shape, np.float32)
        for _ in range(_POWER_ITERATIONS + 1):
            basis = np.linalg.qr(rows.T @ scores)[0]
            scores = rows @ basis
        found = basis @ np.linalg.eigh(scores.T @ scores)[1][:, ::-1][:, :count]
        axes[:, : found.shape[1]] = found
    return axes


def scaled_to(rows: Floats, axes: Floats, *, variance: int) -> Floats:
    """The axes, scaled so that the variances of the rows along them add up to `variance`."""
    spread = np.sqrt(np.square(rows @ axes).sum(1).mean() / variance)
    scaled: Floats = axes / (spread or np.float32(1))
    return scaled
