"""Confidence: the probability that a frame's phase is right, by a logistic regression.

| Input     | What it is                                                                          |
|-----------|-------------------------------------------------------------------------------------|
| Posterior | The decoder's probability of the phase                                              |
| Likeness  | The root of the phase's probability from that frame alone                           |
| Agreement | The share of the recording's frames that, alone, say what the decoder says          |
| Novelty   | The recording's distance from the training's mean, over its own variance, in logs   |

The last two make it fall on footage unlike the training's. Online, they are of the frames so far.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from trocar.tasks.phases.default.decoder import by_phase
from trocar.training.arrays import Doubles, Floats, Integers, normalised

# The intercept, then the inputs in order. A few operations are too few to learn these from, and
# never show unlike footage. So they were fitted to cholecystectomies both plain and altered.
PRIOR = {False: (-5.2, 5.4, 1.3, 2.8, -0.7), True: (-6.0, 5.1, 3.2, 2.1, -0.9)}  # by `online`
_PRIOR_PRECISION = (0.01, 0.02, 0.02, 1.0, 3.0)
_PRIOR_LEVEL_PRECISION = 0.3  # of the mean log odds: about what three operations tell
_USUAL_NOVELTY = -1.4
_PRIOR_FRAMES = 3  # a stream starts as if after so many usual frames
_LEAST_VARIANCE = 0.05
_TINY = 1e-100


class ConfidenceInputs:
    """The regression's inputs for one recording. Offline, add it whole; online, in any pieces."""

    def __init__(self, *, online: bool) -> None:
        self._online, self._frames = online, _PRIOR_FRAMES
        self._totals: Doubles | None = None

    def add(self, posteriors: Doubles, fused: Doubles, plain: Floats) -> tuple[Integers, Doubles]:
        """The next frames' most probable phases, and their (frame, input) rows."""
        phases, undecoded = by_phase(posteriors), by_phase(np.exp(fused))
        classes = phases.argmax(1)
        agrees, squares = undecoded.argmax(1) == classes, np.square(plain).mean(1)
        means = self._means(np.column_stack([agrees, squares, plain]))
        offset = np.square(means[:, 2:]).mean(1)
        novelty = np.log((offset + _LEAST_VARIANCE) / (means[:, 1] - offset + _LEAST_VARIANCE))
        likeness = np.sqrt(undecoded[np.arange(len(classes)), classes])
        inputs = 1, phases.max(1), likeness, means[:, 0], novelty - _USUAL_NOVELTY
        return classes, np.stack(np.broadcast_arrays(*inputs), 1)

    def _means(self, rows: Floats) -> Doubles:
        if not self._online:
            return np.asarray(rows.mean(0, dtype=np.float64, keepdims=True))
        if self._totals is None:
            self._totals = _PRIOR_FRAMES * np.array([0.5, 1, *np.zeros(rows.shape[1] - 2)])
        totals = self._totals + rows.cumsum(0, dtype=np.float64)
        counts = self._frames + np.arange(1, len(rows) + 1)
        self._totals, self._frames = totals[-1], int(counts[-1])
        return np.asarray(totals / counts[:, None])


def confidence(inputs: Doubles, calibration: Doubles, *, phases: int) -> Doubles:
    """From chance up to 1. Model files of 0.1.0 have weights for the first inputs only."""
    log_odds = inputs[:, : len(calibration)] @ calibration
    return np.asarray(1 / phases + (1 - 1 / phases) / (1 + np.exp(-log_odds)))


def calibrate(
    inputs: Sequence[Doubles], are_right: Sequence[NDArray[np.bool_]], *, phases: int, online: bool
) -> Doubles:
    """The weights of `confidence`, by maximum a posteriori, from each operation's labelled frames.

    Each operation has the same total weight. The curve starts at chance rather than at 0, so this
    is not plain logistic regression.
    """
    weight = np.concatenate([np.full(len(frames), 1 / len(frames)) for frames in inputs])
    x, y = np.concatenate(inputs), np.concatenate(are_right)
    usual = np.average(x, 0, weight)
    precision = np.diag(_PRIOR_PRECISION) + _PRIOR_LEVEL_PRECISION * np.outer(usual, usual)
    calibration = prior = np.array(PRIOR[online])
    for _ in range(30):  # Fisher scoring, in half steps
        p = confidence(x, calibration, phases=phases).clip(max=1 - 1e-9)
        sigmoid = (p - 1 / phases) / (1 - 1 / phases)
        gradient = x.T @ (weight * (y - p) * sigmoid / p) - precision @ (calibration - prior)
        information = (x.T * (weight * sigmoid**2 * (1 - p) / p)) @ x + precision
        calibration = calibration + np.linalg.solve(information, gradient) / 2
    return calibration


def shared_out(top: Doubles, posteriors: Doubles, classes: Integers) -> Doubles:
    """Probabilities, (frame, phase): `top` for each frame's class, and the rest for the others.

    They share it as their posteriors do, evened out as far as it takes to keep the class ahead.
    """
    chosen, top = classes[:, None] == np.arange(posteriors.shape[1]), top[:, None]
    shares = (1 - top) * normalised(np.where(chosen, 0, posteriors + _TINY))
    even = (1 - top) / (posteriors.shape[1] - 1)
    unevenness = 0.99 * (top - even) / (shares.max(1, keepdims=True) - even).clip(_TINY)
    return np.where(chosen, top, even + unevenness.clip(0, 1) * (shares - even))
