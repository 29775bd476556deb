"""The unsupervised part of the default search model: two linear projections."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from trocar.encoder import FeatureRows
from trocar.index.steps import Vectors, reduced, unit
from trocar.training.pca import centred_sample, principal_axes, scaled_to

SIZE = 128
LOOK_SIZE = 32

_SAMPLED_FRAMES = 4000
_SHRINKAGE = 3.0
_CHANGE_REACH_S, _CHANGE_WEIGHT = 1.0, 2.0


@dataclass(frozen=True)
class Projection:
    """PCA of a frame's features, then a projection of that to the descriptor's look."""

    mean: Vectors
    axes: Vectors  # from a frame's whole grid to its principal components
    look_axes: Vectors  # from those to the look

    @classmethod
    def principal(cls, cases: Sequence[FeatureRows], *, seed: int) -> Self:
        """PCA of a sample of frames, scaled to a mean variance of 1. `with_look` completes it."""
        random = np.random.default_rng(seed)
        kept = _SAMPLED_FRAMES / sum(map(len, cases))
        grids, mean = centred_sample(
            (case, np.flatnonzero(random.random(len(case)) < kept)) for case in cases
        )
        sample = grids.reshape(len(grids), -1)
        axes = principal_axes(sample, SIZE, seed=seed)
        axes = scaled_to(sample, axes, variance=axes.shape[1])
        return cls(mean.ravel(), axes, np.eye(axes.shape[1], LOOK_SIZE, dtype=np.float32))

    def with_look(self, cases: Sequence[Vectors]) -> Self:
        """Fit `look_axes` by a generalised eigenproblem, as in slow feature analysis.

        They maximise total variance over nuisance variance: that between consecutive frames (a
        linear form of Kumar et al.'s eq. 13) and that between cases.
        """
        means = np.array([case.mean(axis=0) for case in cases], np.float64)
        between = np.cov(means.T, bias=True)
        frames = sum(map(len, cases))
        within = sum(_scatter(case - case.mean(axis=0)) for case in cases) / frames
        flicker = sum(_scatter(np.diff(case, axis=0)) for case in cases) / frames
        sizes, turn = np.linalg.eigh(between + flicker + _SHRINKAGE * np.eye(len(between)))
        whitening = turn / np.sqrt(sizes)
        best = np.linalg.eigh(whitening.T @ (within + between) @ whitening)[1][:, -LOOK_SIZE:]
        return replace(self, look_axes=(whitening @ best).astype(np.float32))

    def project(self, features: FeatureRows) -> Vectors:
        return reduced(features, lambda some: (some.reshape(len(some), -1) - self.mean) @ self.axes)

    def look(self, stepped: Vectors, *, step_s: float) -> Vectors:
        """Each step's look and its time derivative, so that a window's mean keeps some order."""
        looks, steps = stepped @ self.look_axes, np.arange(len(stepped))
        reach = round(_CHANGE_REACH_S / step_s)
        change = looks[(steps + reach).clip(max=steps[-1])] - looks[(steps - reach).clip(min=0)]
        return unit(np.concatenate([looks, _CHANGE_WEIGHT * change], axis=1))


def _scatter(rows: Vectors) -> Vectors:
    return rows.T @ rows
