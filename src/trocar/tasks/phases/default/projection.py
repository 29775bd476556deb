"""Dimensionality reduction of a frame's grid of features, and of their spread over its cells."""

from collections.abc import Sequence

import numpy as np

from trocar.encoder import FeatureRows
from trocar.training.arrays import Floats, slices
from trocar.training.pca import centred_sample, principal_axes, scaled_to, spread

_CHANNELS_KEPT = 128
_DIRECTIONS = 160
_SAMPLE_FRAMES = 2000
_BATCH_FRAMES = 64  # more fall out of a core's cache


def fit_projection(recordings: Sequence[FeatureRows]) -> dict[str, Floats]:
    """PCA in two steps, over channels and then over the grid and spread. It uses no labels."""
    each = max(_SAMPLE_FRAMES // len(recordings), 1)
    sample, centre = centred_sample(
        (one, range(0, len(one), -(-len(one) // each))) for one in recordings
    )
    channels = principal_axes(sample.mean((1, 2)), _CHANNELS_KEPT)
    grids, spreads = _by_cell(sample, channels), spread(sample + centre)
    spread_centre = spreads.mean(0)
    both = np.hstack([grids, spreads - spread_centre])
    axes = scaled_to(both, principal_axes(both, _DIRECTIONS), variance=_DIRECTIONS)
    grid, of_spread = np.split(axes, [grids.shape[1]])
    return {
        "centre": centre,
        "channels": channels,
        "grid": grid,
        "spread_centre": spread_centre,
        "spread": of_spread,
    }


def project(features: FeatureRows, projection: dict[str, Floats]) -> Floats:
    """The principal components, (frame, component), largest first."""
    parts = []
    for batch in slices(features, frames=_BATCH_FRAMES):
        grids = np.asarray(batch, np.float32)
        part = _by_cell(grids - projection["centre"], projection["channels"]) @ projection["grid"]
        if "spread" in projection:  # model files of 0.1.0 have none
            part += (spread(grids) - projection["spread_centre"]) @ projection["spread"]
        parts.append(part)
    return np.concatenate(parts)


def _by_cell(grids: Floats, channels: Floats) -> Floats:
    return (grids.reshape(-1, len(channels)) @ channels).reshape(len(grids), -1)
