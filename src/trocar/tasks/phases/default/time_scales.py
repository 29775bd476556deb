"""The lengths of time that a model takes from its labels, so that it suits any procedure."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trocar.training.arrays import Doubles, Times

MOST_PACES = 16  # a longer gap between frames counts as no more than this


@dataclass(frozen=True)
class TimeScales:
    """The median durations in the training set, and the windows that are sized from them.

    Model files of 0.1.0 have neither a pace nor a drift window, and 0 runs them as they were built.
    """

    period_s: float  # between frames
    span_s: float
    operation_s: float
    pace_s: float = 0.0  # a whole number of periods: frames closer than this say the same thing
    drift_s: float = 0.0  # the window of the moving mean that is taken from the features

    @property
    def windows_s(self) -> Sequence[float]:
        """Those of the context classifier."""
        shortest_s = max(self.span_s / 32, 2.5 * self.period_s)
        return list(np.geomspace(shortest_s, max(2 * self.span_s, shortest_s), 4))

    def frame_weights(self, gaps_s: Times) -> Doubles:
        """How much each frame counts as evidence, given the gap before it (infinite for the first).

        Dense frames share the weight of a pace, so the evidence in a second does not depend on the
        frame rate. Scattered frames repeat fewer of each other's errors, so each counts for more.
        """
        if not self.pace_s:
            return (gaps_s / self.period_s).clip(0, 1)
        paces = np.where(np.isinf(gaps_s), 1, gaps_s / self.pace_s).clip(0, MOST_PACES)
        return np.asarray(np.minimum(paces, np.sqrt(paces)))
