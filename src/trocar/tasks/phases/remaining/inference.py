"""The estimator of time remaining. It reads the present phase and the time spent in each so far.

A survival model gives what is left of each phase that may still come, at the pace shown so far. Its
errors on held-out operations give a correction of their sum, and the interval.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple

import numpy as np
import safetensors.numpy

from trocar.training.arrays import Doubles, Integers

FILE = "remaining.safetensors"  # among a phase model's files

_UNIT = 0.05  # of the usual operation: shorter times are not told apart on the log scale
_PACE_PRIOR = 3  # how many finished phases it takes to trust the pace halfway
_LONGEST = 3  # times the longest operation learnt from; past that, nothing is known


class Remaining(NamedTuple):
    """The time left, and an interval that is meant to hold the truth 80% of the time."""

    median_s: float
    low_s: float
    high_s: float


@dataclass(frozen=True)
class Survival:
    """The total time in each phase as a log-logistic distribution, and the phases' order."""

    median_s: Doubles  # (phase,)
    shape: Doubles  # (phase,): the larger, the less its duration varies
    ahead: Doubles  # (present phase, phase): the chance that more of it is to come

    @property
    def unit_s(self) -> float:
        return _UNIT * float(self.median_s.sum())

    def left_s(self, phases: Integers, spent_s: Doubles) -> Doubles:
        """The sum of the phases' median residual lives, for each row of `spent_s`."""
        usual_s = self.median_s
        expected_s = spent_s + self._residual_s(phases, spent_s, usual_s)
        # A phase says more of the pace the more of it is over, and the longer it usually is.
        # One that has barely been seen was probably skipped, or recognised by mistake.
        over = spent_s / (expected_s + 1e-9) * spent_s / (spent_s + usual_s / 10)
        weights = over * np.sqrt(usual_s / usual_s.mean())
        slowness = self.to_log(expected_s) - self.to_log(usual_s)
        pace = np.exp((weights * slowness).sum(1) / (weights.sum(1) + _PACE_PRIOR))
        return np.asarray(self._residual_s(phases, spent_s, np.outer(pace, usual_s)).sum(1))

    def _residual_s(self, phases: Integers, spent_s: Doubles, median_s: Doubles) -> Doubles:
        total_s = median_s * (1 + 2 * (spent_s / median_s) ** self.shape) ** (1 / self.shape)
        return np.asarray(self.ahead[phases] * (total_s - spent_s))

    def to_log(self, times_s: Doubles) -> Doubles:
        return np.log1p(times_s / self.unit_s)


@dataclass(frozen=True)
class Estimator(Survival):
    """The survival model with its correction and interval. Phases follow the model's labels."""

    bias: Doubles  # (1,): on the log scale; a sum of medians is less than the median of the sum
    half_width: Doubles  # (phase,): of the interval, on the log scale
    longest_s: Doubles  # (1,): the longest operation that it learnt from

    def predict(self, phases: Integers, spent_s: Doubles) -> Doubles:
        """Rows of the fields of `Remaining`, from each moment's phase and times spent."""
        centre = self.to_log(self.left_s(phases, spent_s)) + self.bias
        logs = centre[:, None] + np.outer(self.half_width[phases], [0, -1, 1])
        return np.asarray(self.unit_s * np.expm1(logs.clip(0)))


def pack(estimator: Estimator | None) -> bytes:
    """The content of `FILE`. With no estimator it holds nothing, and so says that there is none."""
    return safetensors.numpy.save(asdict(estimator) if estimator else {})


def unpack(data: bytes) -> Estimator | None:
    arrays = safetensors.numpy.load(data)
    return Estimator(**arrays) if arrays else None


class Countdown:
    """The time left in one operation. Give it each frame's phase, in order."""

    def __init__(self, estimator: Estimator, labels: Sequence[str]) -> None:
        self._estimator, self._labels = estimator, list(labels)
        self._spent_s = np.zeros(len(labels))
        self._last: tuple[int, float] | None = None

    def step(self, label: str, time_s: float) -> Remaining | None:
        """None once the operation has run far longer than any that the estimator learnt from."""
        phase = self._labels.index(label)
        last_phase, last_s = self._last or (phase, time_s)
        time_s = max(time_s, last_s)  # a source's clock may step back
        self._spent_s[last_phase] += time_s - last_s
        self._last = phase, time_s
        if self._spent_s.sum() > _LONGEST * self._estimator.longest_s[0]:
            return None
        [row] = self._estimator.predict(np.array([phase]), self._spent_s[None])
        return Remaining(*row.tolist())
