"""Per-operation normalisation: taking the patient, the camera and the light out of the features.

A frame's features lose a blend of the operation's mean and a moving mean, since the view drifts as
the work goes on. What is left is scaled to a variance of 1, since it is weaker on footage unlike
the training's. A short stretch is left nearly as it is: its mean is that of one phase.
"""

import numpy as np

from trocar.tasks.phases.default.time_scales import TimeScales
from trocar.training.arrays import Doubles, Floats, Integers, Times

_MOVING_SHARE = 0.4
_LEAST_VARIANCE = 0.1  # so that the noise in a still view is not blown up


def normalise(times_s: Times, plain: Floats, scales: TimeScales) -> Floats:
    """A whole recording's (frame, component) features, normalised."""
    shrinkage = min(2 * (times_s[-1] - times_s[0]) / scales.operation_s, 1)
    if not scales.drift_s:
        return np.asarray(plain - shrinkage * plain.mean(0), np.float32)
    totals = np.vstack([np.zeros_like(plain[0]), plain]).cumsum(0, dtype=np.float64)
    firsts, stops = (times_s.searchsorted(times_s + side * scales.drift_s / 2) for side in (-1, 1))
    moving = _means(totals, firsts, stops)
    centred = plain - shrinkage * _blend(plain.mean(0), moving)
    return _scaled(centred, np.square(centred).mean(), shrinkage)


class RunningNormaliser:
    """The same online, from each frame and those before it, in constant memory."""

    def __init__(self, scales: TimeScales) -> None:
        self._scales = scales
        self._frames, self._began_s, self._squares = 0, 0.0, 0.0
        self._times_s: Times = np.empty(0)  # of the frames within the moving mean's window
        self._totals = np.zeros((1, 1))  # running: a row from before those frames, then one each

    def add(self, times_s: Times, plain: Floats) -> Floats:
        """The next frames' features, normalised."""
        if not self._frames:
            self._began_s, self._totals = times_s[0], np.zeros((1, plain.shape[1]))
        counts = self._frames + np.arange(1, len(plain) + 1)[:, None]
        totals = self._totals[-1] + plain.cumsum(0, dtype=np.float64)
        elapsed_s = (times_s - self._began_s)[:, None]
        shrinkage = elapsed_s / (elapsed_s + self._scales.span_s / 4)

        old = self._times_s.searchsorted(times_s[0] - self._scales.drift_s)
        self._times_s = np.concatenate([self._times_s[old:], times_s])
        self._totals, self._frames = np.vstack([self._totals[old:], totals]), int(counts[-1, 0])
        if not self._scales.drift_s:
            return np.asarray(plain - shrinkage * totals / counts, np.float32)
        firsts = self._times_s.searchsorted(times_s - self._scales.drift_s)
        moving = _means(self._totals, firsts, len(self._totals) - np.arange(len(plain), 0, -1))
        centred = plain - shrinkage * _blend(totals / counts, moving)
        squares = self._squares + np.square(centred).mean(1, keepdims=True).cumsum(0)
        self._squares = squares[-1, 0]
        return _scaled(centred, squares / counts, shrinkage)


def _means(totals: Doubles, firsts: Integers, stops: Integers) -> Doubles:
    return np.asarray((totals[stops] - totals[firsts]) / (stops - firsts)[:, None])


def _blend(whole: Floats | Doubles, moving: Doubles) -> Doubles:
    return np.asarray((1 - _MOVING_SHARE) * whole + _MOVING_SHARE * moving)


def _scaled(centred: Doubles, variance: Doubles | float, shrinkage: Doubles | float) -> Floats:
    spread = np.sqrt(np.maximum(1 + shrinkage * (variance - 1), _LEAST_VARIANCE))
    return np.asarray(centred / spread, np.float32)
