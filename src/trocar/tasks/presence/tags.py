"""Tag detectors: a direction among the search model's descriptors, learnt from a few marks.

Descriptors are small enough for a whole library to be read in seconds, which features are not.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trocar.index.steps import Vectors, steps_between
from trocar.metrics.presence import f1, ranked_precision
from trocar.privacy.stretches import without
from trocar.tasks.presence.spans import moving_mean, sigmoid, span_rows
from trocar.timeline import Span, Timeline
from trocar.training.arrays import Doubles, Integers

Mask = NDArray[np.bool_]

LONGEST_MARK_S = 10.0  # a longer stretch counts as several marks

_MOST_MARKS_A_CASE = 200  # of each kind
_BACKGROUND_STEPS_A_CASE = 400
_FOLDS = 5
_SHRINKAGE = 200.0  # divided by the number of marks, in units of the mean variance
_WEIGHT_OF_WRONG = 0.5  # the rest goes to the background, which is mostly wrong too


@dataclass(frozen=True)
class MarkedCase:
    """The mean descriptor of each mark in one case, and a sample of all its steps."""

    right: Vectors
    wrong: Vectors
    background: Vectors
    lengths_s: Sequence[float]  # of the right marks

    @classmethod
    def of(
        cls, descriptors: Vectors, present: Timeline, judged: Timeline, *, step_s: float
    ) -> "MarkedCase":
        def means(marks: Sequence[Span]) -> Vectors:
            count = len(descriptors)
            steps = (steps_between(one.start_s, one.end_s, step_s, count=count) for one in marks)
            rows = [descriptors[some].mean(axis=0) for some in steps]
            return np.array(rows, np.float32).reshape(len(marks), descriptors.shape[1])

        right, wrong = _marks(present), _marks(without(judged, present))
        background = descriptors[:: -(-len(descriptors) // _BACKGROUND_STEPS_A_CASE)].copy()
        return cls(means(right), means(wrong), background, [one.duration_s for one in right])


@dataclass(frozen=True)
class Detector:
    weights: Vectors
    bias: float
    window_s: float
    estimate: dict[str, float] | None = None  # in percent, on the marks of cases left out

    def logits(self, descriptors: Vectors, *, step_s: float) -> Vectors:
        """For the window around each step."""
        times_s = np.arange(len(descriptors), dtype=float) * step_s
        logits = descriptors @ self.weights + np.float32(self.bias)
        return moving_mean(logits, times_s, reach_s=self.window_s / 2)

    def spans(self, descriptors: Vectors, *, step_s: float, duration_s: float) -> Doubles:
        """As `span_rows` gives them, without those much shorter than a mark."""
        starts_s = np.arange(len(descriptors), dtype=float) * step_s
        probabilities = sigmoid(self.logits(descriptors, step_s=step_s))
        rows = span_rows(probabilities, starts_s, duration_s=duration_s)
        return np.asarray(rows[rows[:, 1] - rows[:, 0] >= min(self.window_s, duration_s) / 4])


def fit_detector(cases: Sequence[MarkedCase]) -> Detector | None:
    """Linear discriminant analysis with shrinkage. None without a right mark and a wrong one."""
    marks = np.concatenate([part for case in cases for part in (case.right, case.wrong)])
    sizes = [len(part) for case in cases for part in (case.right, case.wrong)]
    is_right = np.repeat([True, False] * len(cases), sizes)
    if is_right.all() or not is_right.any():
        return None
    owners = np.arange(len(sizes)).repeat(sizes) // 2
    background = np.concatenate([case.background for case in cases], dtype=np.float64)
    mean = background.mean(axis=0)
    variances, axes = np.linalg.eigh((background - mean).T @ (background - mean) / len(background))
    fit = _Discriminant((marks - mean) @ axes, is_right, owners, variances.clip(0))
    weights, bias = fit.calibrated(np.ones(len(marks), bool))
    weights = axes @ weights
    window_s = float(np.median([length_s for case in cases for length_s in case.lengths_s]))
    return Detector(weights.astype(np.float32), bias - mean @ weights, window_s, fit.estimate())


@dataclass(frozen=True)
class _Discriminant:
    """The marks along the background's principal axes. Methods take a mask of those to use."""

    marks: Doubles
    is_right: Mask
    owners: Integers
    variances: Doubles

    def calibrated(self, used: Mask) -> tuple[Doubles, float]:
        """Weights and a bias whose logit is 0 halfway between right and wrong marks left out.

        Marks score better on a direction that they made than any new moment will.
        """
        weights = self._direction(used)
        scores, right = self.marks[used] @ weights, self.is_right[used]
        owners = self.owners if len(set(self.owners[used])) > 1 else np.arange(len(used))
        held_out = np.full(len(used), np.nan)
        for train, test in self._folds(used, owners):
            held_out[test] = self.marks[test] @ self._direction(train)
        sides = [held_out[np.isfinite(held_out) & (self.is_right == side)] for side in (1, 0)]
        if not all(map(len, sides)) or sides[0].mean() <= sides[1].mean():
            sides = [scores[right], scores[~right]]
        high, low = (float(side.mean()) for side in sides)
        spread = np.concatenate([side - side.mean() for side in sides]).var()
        slope = abs(high - low) / max(spread, (high - low) ** 2 / 6, 1e-12)
        return slope * weights, float(-slope * (high + low) / 2)

    def estimate(self) -> dict[str, float] | None:
        """Each case's marks are scored by a detector that was fitted without that case."""
        logits = np.full(len(self.marks), np.nan)
        for train, test in self._folds(np.ones(len(logits), bool), self.owners):
            weights, bias = self.calibrated(train)
            logits[test] = self.marks[test] @ weights + bias
        logits, right = logits[np.isfinite(logits)], self.is_right[np.isfinite(logits)]
        if right.all() or not right.any():
            return None
        return {
            "AP": round(ranked_precision(logits, right), 1),
            "F1": round(f1(logits > 0, right), 1),
        }

    def _direction(self, used: Mask) -> Doubles:
        right, wrong = self.marks[used & self.is_right], self.marks[used & ~self.is_right]
        shrinkage = _SHRINKAGE / min(2 * len(right), _SHRINKAGE) * self.variances.mean()
        difference = right.mean(axis=0) - _WEIGHT_OF_WRONG * wrong.mean(axis=0)
        weights = difference / (self.variances + shrinkage + 1e-12)
        # Of unit variance over the background, so that the scores of folds can be pooled.
        return np.asarray(weights / max(np.sqrt(weights**2 @ self.variances), 1e-12))

    def _folds(self, used: Mask, owners: Integers) -> list[tuple[Mask, Mask]]:
        """Masks to fit on and to test on. A fold needs both kinds of mark to fit on."""
        folds = np.unique(owners, return_inverse=True)[1] % _FOLDS
        pairs = ((used & (folds != fold), used & (folds == fold)) for fold in range(_FOLDS))
        return [pair for pair in pairs if pair[1].any() and len(set(self.is_right[pair[0]])) == 2]


def _marks(stretches: Timeline) -> list[Span]:
    pieces = [
        Span(*edges_s[at : at + 2])
        for span in stretches
        for count in [max(round(span.duration_s / LONGEST_MARK_S), 1)]
        for edges_s in [np.linspace(span.start_s, span.end_s, count + 1).tolist()]
        for at in range(count)
    ]
    return pieces[:: max(-(-len(pieces) // _MOST_MARKS_A_CASE), 1)]
