"""Model selection: choose the smoothing and calibrate each head, on held-out operations."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from sklearn.linear_model import LogisticRegression

from trocar.metrics.presence import f1, ranked_precision
from trocar.tasks.presence.default.inference import smoothed
from trocar.tasks.presence.spans import THRESHOLD, sigmoid
from trocar.training.arrays import Floats, Times

FOLDS = 5

_REACHES = (1, 2, 4, 8)  # in frames
_SLOPE = 10.0  # of a logit against a head's score, which is about 0 when absent and 1 when present
_USUAL_BIAS = -4.0  # for a head that could not be tried


class Trial(NamedTuple):
    """One operation's scores, from heads and an encoder that have not seen it."""

    times_s: Times
    scores: Floats  # (frame, head); NaN for a head that the other operations could not teach
    targets: Floats


@dataclass(frozen=True)
class Calibration:
    reach_s: float
    slopes: Floats
    biases: Floats

    @classmethod
    def fit(cls, trials: Sequence[Trial], *, heads: int, gap_s: float) -> Self:
        def mean_precision(reach_s: float) -> float:
            return sum(ranked_precision(*one) for one in _by_head(trials, reach_s).values())

        # A quarter of a frame to spare, since real frames are not evenly spaced.
        reach_s = max(((frames + 0.25) * gap_s for frames in _REACHES), key=mean_precision)
        slopes, biases = (np.full(heads, usual, np.float32) for usual in (_SLOPE, _USUAL_BIAS))
        for head, (scores, present) in _by_head(trials, reach_s).items():
            platt = LogisticRegression().fit(_SLOPE * scores[:, None], present)
            slopes[head], biases[head] = _SLOPE * max(platt.coef_[0, 0], 0), platt.intercept_[0]
            if not slopes[head]:  # it is no better than chance, so it says nothing
                biases[head] = _USUAL_BIAS
        return cls(reach_s, slopes, biases)


def held_out_scores(trials: Sequence[Trial], *, gap_s: float) -> dict[int, tuple[float, float]]:
    """By head, its average precision and F1. Each trial is calibrated on the other folds'."""
    ranked, said = [], []
    for fold in range(min(FOLDS, len(trials))):
        others = [trial for at, trial in enumerate(trials) if at % FOLDS != fold]
        chosen = Calibration.fit(others, heads=trials[0].scores.shape[1], gap_s=gap_s)
        for trial in trials[fold::FOLDS]:
            scores = smoothed(trial.scores, trial.times_s, reach_s=chosen.reach_s)
            ranked.append(trial._replace(scores=scores))
            said.append(trial._replace(scores=sigmoid(scores * chosen.slopes + chosen.biases)))
    probabilities = _by_head(said, 0)
    return {
        head: (ranked_precision(scores, present), f1(probabilities[head][0] > THRESHOLD, present))
        for head, (scores, present) in _by_head(ranked, 0).items()
    }


def _by_head(trials: Sequence[Trial], reach_s: float) -> dict[int, tuple[Floats, Floats]]:
    """The smoothed scores and the truth of each head that was tried both present and absent."""
    if not trials:
        return {}
    scores = np.concatenate([smoothed(one.scores, one.times_s, reach_s=reach_s) for one in trials])
    targets = np.concatenate([one.targets for one in trials])
    return {
        head: (scores[rows, head], targets[rows, head])
        for head, rows in enumerate(np.isfinite(scores + targets).T)
        if len(np.unique(targets[rows, head])) == 2
    }
