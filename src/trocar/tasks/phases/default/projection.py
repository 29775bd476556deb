"""Dimensionality reduction of a frame's grid of features."""

from collections.abc import Sequence

import numpy as np

from trocar.encoder import FeatureRows
from trocar.training.arrays import Floats, slices
from trocar.training.pca import centred_sample, principal_axes, scaled_to

_CHANNELS_KEPT = 128
_DIRECTIONS = 160
_SAMPLE_FRAMES = 3000


def fit_projection(recordings: Sequence[FeatureRows]) -> dict[str, Floats]:
    """PCA in two steps, over channels and then over the whole grid. It uses no labels."""
    each = max(_SAMPLE_FRAMES // len(recordings), 1)
    sample, centre = centred_sample(
        (one, range(0, len(one), -(-len(one) // each))) for one in recordings
    )
    channels = principal_axes(sample.mean((1, 2)), _CHANNELS_KEPT)
    grids = _by_cell(sample, channels)
    grid = scaled_to(grids, principal_axes(grids, _DIRECTIONS), variance=_DIRECTIONS)
    return {"centre": centre, "channels": channels, "grid": grid}


def project(features: FeatureRows, projection: dict[str, Floats]) -> Floats:
    """The principal components, (frame, component), largest first."""
    centre, channels, grid = (projection[name] for name in ("centre", "channels", "grid"))
    return np.concatenate([_by_cell(batch - centre, channels) @ grid for batch in slices(features)])


def _by_cell(grids: Floats, channels: Floats) -> Floats:
    return (grids.reshape(-1, len(channels)) @ channels).reshape(len(grids), -1)
