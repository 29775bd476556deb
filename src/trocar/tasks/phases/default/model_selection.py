"""Model selection: choose the fusion weights and calibrate confidence by cross-validation.

Every point of a grid of weights is scored on every held-out operation. With so few operations the
best point is mostly lucky, so the result is an average of those that score about as well.

`select` is the way in. The classifiers are described in `classifiers.py`, the weights in
`fusion.py`, and the HMM in `decoder.py`. Its states are *stages*: each phase has an early and a
late one.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, product

import numpy as np

from trocar.tasks.phases.default.decoder import Decoder, TransitionCounts, by_phase
from trocar.tasks.phases.default.fusion import FusionWeights, confidence, decide, fuse, likelihoods
from trocar.timeline import UNLABELLED
from trocar.training.arrays import Doubles, Floats, Integers, Times

# The grid. Each axis starts with the value that assumes least about a new operation.
# A mix weighs the (plain, centred, context) classifiers.
_PLAIN, _CENTRED = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0)
_WITH_CONTEXT = [(0.0, 0.5, 0.5), (0.0, 0.0, 1.0)]
_EVIDENCE_SCALES = (2.0, 1.0, 0.5, 0.25, 0.12, 0.06, 0.03)
_PSEUDOCOUNTS = (0.1, 1e-6, 1e-11)

_NEGLIGIBLE_BRIER = 0.01
# Among few operations a standard error may be small by chance, so the tolerance is widened by
# this times the best score, over the number of operations.
_TOLERANCE_FLOOR = 0.8
_FRAMES_A_SHORT_PHASE = 6  # how many independent frames the shortest phase is assumed to be worth
_PRIOR_CALIBRATION = np.array([-3.0, 3.0, 2.5])  # of `confidence`, before any data is seen


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A held-out operation, classified by an encoder and classifiers trained without it."""

    times_s: Times
    classes: Integers  # the truth
    log_probabilities: Floats  # (frame, classifier, stage)
    counts: TransitionCounts  # of the other operations


@dataclass(frozen=True)
class Selection:
    """The chosen hyperparameters, and each held-out operation's out-of-sample classes."""

    weights: FusionWeights
    calibration: Doubles
    predictions: Sequence[Integers] = ()


def default_selection(counts: TransitionCounts, *, period_s: float) -> Selection:
    """Cautious hyperparameters, for when there are too few operations to cross-validate."""
    scale = min(_FRAMES_A_SHORT_PHASE * period_s / counts.usual_s.min(), _EVIDENCE_SCALES[0])
    return Selection(FusionWeights(_CENTRED, float(scale), _PSEUDOCOUNTS[0]), _PRIOR_CALIBRATION)


def select(
    held_out: Sequence[HeldOut], *, period_s: float, online: bool, context: bool
) -> Selection:
    """Grid search. `context` says whether there is a context classifier to give weight to."""
    mixes = [_PLAIN, _CENTRED, *(_WITH_CONTEXT if context else [])]
    batches = [  # the candidates of one pseudocount share an HMM, and are decoded together
        [FusionWeights(mix, scale, pseudocount) for mix, scale in product(mixes, _EVIDENCE_SCALES)]
        for pseudocount in _PSEUDOCOUNTS
    ]
    grid = [candidate for batch in batches for candidate in batch]
    scores = np.array(  # (operation, candidate)
        [np.hstack([_brier(one, batch, period_s, online) for batch in batches]) for one in held_out]
    )
    # Label noise: a boundary is placed to within a frame, and a wrong frame has a Brier score of 2.
    boundaries = [np.count_nonzero(np.diff(one.classes)) / len(one.classes) for one in held_out]
    noise_floor = _NEGLIGIBLE_BRIER + 2 * float(np.mean(boundaries))

    # Nested leave-one-out: each operation is predicted with weights chosen on the others, so that
    # neither the accuracy estimate nor the calibration is optimistic.
    predictions, features = [], []
    for index, one in enumerate(held_out):
        weights = _average_of_best(grid, np.delete(scores, index, 0), noise_floor)
        posteriors = _decode(one, [weights], period_s, online)[:, 0]
        classes, its_features = decide(posteriors, fuse(one.log_probabilities, weights.classifiers))
        predictions.append(classes)
        features.append(its_features)
    calibration = _calibrate(held_out, predictions, features)
    return Selection(_average_of_best(grid, scores, noise_floor), calibration, predictions)


def _average_of_best(
    grid: Sequence[FusionWeights], scores: Doubles, noise_floor: float
) -> FusionWeights:
    """The candidates' mean, weighted by how near each is to the best in paired standard errors."""
    means = scores.mean(0)
    if means.min() < noise_floor:  # the labels cannot rank these, so take the first
        return grid[int((means < noise_floor).argmax())]
    # The plain classifier generalises worst across patients, but only it works on clips of a single
    # phase. It is used where it halves the error, and is never averaged with the others.
    plain = np.array([candidate.classifiers == _PLAIN for candidate in grid])
    kept = plain if 2 * means[plain].min() < means[~plain].min() else ~plain
    grid, scores, means = list(compress(grid, kept)), scores[:, kept], means[kept]
    excess = scores - scores[:, [means.argmin()]]
    standard_error = excess.std(0) / np.sqrt(len(scores))
    tolerance = standard_error + _TOLERANCE_FLOOR * means.min() / len(scores)
    nearness = np.exp(-np.square(excess.mean(0) / tolerance))
    points = [  # the scale and the pseudocount span decades, so they are averaged in logs
        [*one.classifiers, np.log(one.evidence_scale), np.log(one.transition_pseudocount)]
        for one in grid
    ]
    *mix, log_scale, log_pseudocount = np.average(points, 0, nearness).round(2).tolist()
    return FusionWeights(tuple(mix), math.exp(log_scale), math.exp(log_pseudocount))


def _brier(one: HeldOut, batch: Sequence[FusionWeights], period_s: float, online: bool) -> Doubles:
    """Each candidate's Brier score, which is smooth unlike accuracy and bounded unlike log loss."""
    labelled = one.classes != UNLABELLED
    phases = by_phase(_decode(one, batch, period_s, online))[labelled]
    truth = np.eye(phases.shape[2])[one.classes[labelled], None]
    return np.asarray(np.square(phases - truth).sum(2).mean(0))


def _decode(one: HeldOut, batch: Sequence[FusionWeights], period_s: float, online: bool) -> Doubles:
    """HMM posteriors, (frame, candidate, stage), for candidates of the same pseudocount."""
    periods = np.diff(one.times_s, prepend=-np.inf) / period_s
    fused = {mix: fuse(one.log_probabilities, mix) for mix in {each.classifiers for each in batch}}
    emissions = [
        likelihoods(fused[each.classifiers], scale=each.evidence_scale, periods=periods)
        for each in batch
    ]
    decoder = Decoder(one.counts, pseudocount=batch[0].transition_pseudocount)
    return (decoder.filter if online else decoder.smooth)(np.stack(emissions, 1), one.times_s)


def _calibrate(
    held_out: Sequence[HeldOut], predictions: Sequence[Integers], features: Sequence[Doubles]
) -> Doubles:
    """Fit `confidence` to whether each frame was right, by maximum likelihood with an L2 prior.

    Each operation has the same total weight. The curve starts at chance rather than at 0, so this
    is not plain logistic regression.
    """
    labelled = [one.classes != UNLABELLED for one in held_out]
    weight = np.concatenate([frames / frames.sum() for frames in labelled])
    x = np.concatenate(features)
    y = np.concatenate(predictions) == np.concatenate([one.classes for one in held_out])
    phases, l2 = len(held_out[0].counts.starts), 0.01 * np.eye(len(_PRIOR_CALIBRATION))
    calibration = _PRIOR_CALIBRATION
    for _ in range(50):  # Fisher scoring, in half steps
        p = confidence(x, calibration, phases=phases).clip(max=1 - 1e-9)
        sigmoid = (p - 1 / phases) / (1 - 1 / phases)
        gradient = x.T @ (weight * (y - p) * sigmoid / p) - l2 @ (calibration - _PRIOR_CALIBRATION)
        information = (x.T * (weight * sigmoid**2 * (1 - p) / p)) @ x + l2
        calibration = calibration + np.linalg.solve(information, gradient) / 2
    return calibration
