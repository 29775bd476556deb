"""Principal component analysis of frame features, for the default recipes."""

from collections.abc import Iterable

import numpy as np

from trocar.encoder import FeatureRows
from trocar.training.arrays import Floats

_MOST_EXACT_COLUMNS = 2048  # with more, the covariance matrix takes too long to decompose


def centred_sample(picks: Iterable[tuple[FeatureRows, Iterable[int]]]) -> tuple[Floats, Floats]:
    """The chosen frames of each case, less their mean, and that mean."""
    frames = [features[at : at + 1] for features, numbers in picks for at in numbers]
    sample = np.concatenate(frames, dtype=np.float32)
    mean = sample.mean(0)
    sample -= mean
    return sample, mean


def principal_axes(rows: Floats, count: int, *, seed: int = 0) -> Floats:
    """The first principal axes, as columns. Those that too few rows leave undefined are zero."""
    from sklearn.decomposition import PCA

    axes = np.zeros((rows.shape[1], min(count, rows.shape[1])), np.float32)
    if rows.any():
        solver = "covariance_eigh" if len(axes) <= _MOST_EXACT_COLUMNS else "randomized"
        found = min(count, *rows.shape)
        pca = PCA(
            found, svd_solver=solver, iterated_power=2, n_oversamples=16, random_state=seed % 2**32
        )
        axes[:, :found] = pca.fit(rows).components_.T
    return axes


def scaled_to(rows: Floats, axes: Floats, *, variance: int) -> Floats:
    """The axes, scaled so that the variances of the rows along them add up to `variance`."""
    spread = np.sqrt(np.square(rows @ axes).sum(1).mean() / variance)
    scaled: Floats = axes / (spread or np.float32(1))
    return scaled
