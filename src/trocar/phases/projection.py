"""A frame's grid of features, cut down to the directions in which frames differ most."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from trocar.encoder import FeatureRows, Features
from trocar.phases.recognising import slices

Floats = NDArray[np.float32]

_CHANNELS_KEPT = 128
_DIRECTIONS = 160
_SAMPLE_FRAMES = 3000


def fit_projection(recordings: Sequence[Features]) -> dict[str, Floats]:
    """Principal components in two steps, channels and then the whole grid. It uses no labels."""
    each = max(_SAMPLE_FRAMES // len(recordings), 1)
    sample = np.concatenate([one[:: -(-len(one) // each)] for one in recordings], dtype=np.float32)
    centre = sample.mean(0)
    sample -= centre
    channels = _principal(sample.mean((1, 2)), _CHANNELS_KEPT)
    grids = _by_cell(sample, channels)
    grid = _principal(grids, _DIRECTIONS)
    spread = np.sqrt(np.square(grids @ grid).sum(1).mean() / _DIRECTIONS)
    return {"centre": centre, "channels": channels, "grid": grid / (spread or np.float32(1))}


def project(features: FeatureRows, projection: dict[str, Floats]) -> Floats:
    """Shaped (frame, direction), the widest first. The training frames have a mean of 0."""
    centre, channels, grid = (projection[name] for name in ("centre", "channels", "grid"))
    return np.concatenate([_by_cell(batch - centre, channels) @ grid for batch in slices(features)])


def _by_cell(grids: Floats, channels: Floats) -> Floats:
    return (grids.reshape(-1, len(channels)) @ channels).reshape(len(grids), -1)


def _principal(rows: Floats, count: int) -> Floats:
    directions = np.linalg.eigh(rows.T @ rows).eigenvectors[:, ::-1][:, :count]
    return np.ascontiguousarray(directions, dtype=np.float32)
