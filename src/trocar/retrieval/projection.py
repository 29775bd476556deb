"""What is learnt with no labels: the directions in which a library's footage varies."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from trocar.encoder import FeatureRows, Features
from trocar.retrieval.steps import Vectors, reduced, unit

SIZE = 128
LOOK_SIZE = 32

_SAMPLED_FRAMES = 4000
_POWER_ITERATIONS = 2
_SHRINKAGE = 3.0
_CHANGE_REACH_S, _CHANGE_WEIGHT = 1.0, 2.0


@dataclass(frozen=True)
class Projection:
    mean: Vectors
    axes: Vectors  # from a frame's whole grid to its principal components
    look_axes: Vectors  # from those to what lasts for a while and is not the patient

    @classmethod
    def principal(cls, cases: Iterable[Features], *, frame_count: int, seed: int) -> Self:
        """By a randomised SVD of a sample of frames. The components have a mean variance of 1."""
        chance = np.random.default_rng(seed)
        kept = _SAMPLED_FRAMES / frame_count
        frames = np.concatenate([case[chance.random(len(case)) < kept] for case in cases])
        sample = frames.reshape(len(frames), -1).astype(np.float32)
        mean = sample.mean(axis=0)
        sample -= mean
        basis = chance.standard_normal((sample.shape[1], SIZE + 16), np.float32)
        for _ in range(1 + _POWER_ITERATIONS):
            # With fewer frames than components, QR fills the basis up with other directions.
            basis = np.linalg.qr(sample.T @ (sample @ basis))[0]
        within = sample @ basis
        variances, turn = np.linalg.eigh(within.T @ within / len(sample))
        spread = max(float(variances[-SIZE:].mean()), 1e-12) ** 0.5
        axes = np.ascontiguousarray(basis @ turn[:, ::-1][:, :SIZE] / spread)
        return cls(mean, axes, np.eye(axes.shape[1], LOOK_SIZE, dtype=np.float32))

    def with_look(self, cases: Sequence[Vectors]) -> Self:
        """Choose the directions that vary most, against how much they vary from a frame to the
        next and from one case to another. The first is a linear form of Kumar et al.'s eq. 13."""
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
        """How each step looks, and how that is changing: the mean of a window then keeps order."""
        looks, steps = stepped @ self.look_axes, np.arange(len(stepped))
        reach = round(_CHANGE_REACH_S / step_s)
        change = looks[(steps + reach).clip(max=steps[-1])] - looks[(steps - reach).clip(min=0)]
        return unit(np.concatenate([looks, _CHANGE_WEIGHT * change], axis=1))


def _scatter(rows: Vectors) -> Vectors:
    return rows.T @ rows
