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

from trocar.tasks.phases.default.confidence import PRIOR, ConfidenceInputs, calibrate
from trocar.tasks.phases.default.decoder import Decoder, TransitionCounts, by_phase
from trocar.tasks.phases.default.fusion import FusionWeights, Mix, fuse, likelihoods
from trocar.tasks.phases.default.time_scales import TimeScales
from trocar.timeline import UNLABELLED
from trocar.training.arrays import Doubles, Floats, Integers, Times

# The grid. Each axis starts with the value that assumes least about a new operation.
# A mix weighs the (plain, centred, context) classifiers.
_PLAIN, _CENTRED = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0)
_WITH_CONTEXT = [(0.0, 0.7, 0.25), (0.0, 0.0, 0.5)]  # the network's scores are the sharper
_EVIDENCE_SCALES = (4.0, 2.0, 1.0, 0.5, 0.25, 0.12)
_PSEUDOCOUNTS = (0.1, 1e-6, 1e-11)

_NEGLIGIBLE_ERROR = 0.005
# Among few operations a standard error may be small by chance, so the tolerance is widened by
# this times the best score, over the number of operations.
_TOLERANCE_FLOOR = 0.8
# The priors are log-normal. The usual scale, by `online`, suits a pace of a 40th of a span. Offline
# it is smaller, since a run of like errors must not outweigh the order and lengths of the phases.
_USUAL_SCALE, _SCALE_SD = {False: 0.4, True: 0.6}, 0.5
_USUAL_PSEUDOCOUNT, _PSEUDOCOUNT_SD = 1e-6, 8.0


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A held-out operation, classified by an encoder and classifiers trained without it."""

    times_s: Times
    plain: Floats  # the projected features
    classes: Integers  # the truth
    log_probabilities: Floats  # (frame, classifier, stage)
    counts: TransitionCounts  # of the other operations


@dataclass(frozen=True)
class Selection:
    """The chosen hyperparameters, and each held-out operation's out-of-sample classes."""

    weights: FusionWeights
    calibration: Doubles
    predictions: Sequence[Integers] = ()


def default_selection(*, online: bool) -> Selection:
    """The priors, for when there are too few operations to cross-validate."""
    weights = FusionWeights(_CENTRED, _USUAL_SCALE[online], _USUAL_PSEUDOCOUNT)
    return Selection(weights, np.array(PRIOR[online]))


def select(
    held_out: Sequence[HeldOut], *, scales: TimeScales, online: bool, context: bool
) -> Selection:
    """Grid search. `context` says whether there is a context classifier to give weight to."""
    mixes = [_PLAIN, _CENTRED, *(_WITH_CONTEXT if context else [])]
    batches = [  # the candidates of one pseudocount share an HMM, and are decoded together
        [FusionWeights(mix, scale, pseudocount) for mix, scale in product(mixes, _EVIDENCE_SCALES)]
        for pseudocount in _PSEUDOCOUNTS
    ]
    grid = [candidate for batch in batches for candidate in batch]
    scores = np.array(  # (operation, candidate)
        [np.hstack([_brier(one, batch, scales, online) for batch in batches]) for one in held_out]
    )
    errors = np.array([[_frame_error(one, mix) for mix in mixes] for one in held_out])
    # Label noise: a boundary is placed to within a frame.
    boundaries = [np.count_nonzero(np.diff(one.classes)) / len(one.classes) for one in held_out]
    noise_floor = _NEGLIGIBLE_ERROR + float(np.mean(boundaries))

    def chosen(*, without: Sequence[int] = ()) -> FusionWeights:
        # Where single frames are all but faultless, nothing need be assumed of order or length.
        for mix in compress(mixes, np.delete(errors, without, 0).mean(0) < noise_floor):
            return FusionWeights(mix, _EVIDENCE_SCALES[0], _PSEUDOCOUNTS[0])
        return _average_of_best(grid, np.delete(scores, without, 0), online=online)

    # Nested leave-one-out: each operation is predicted with weights chosen on the others, so that
    # neither the accuracy estimate nor the calibration is optimistic.
    predictions, inputs, are_right = [], [], []
    for index, one in enumerate(held_out):
        weights = chosen(without=[index])
        posteriors = _decode(one, [weights], scales, online)[:, 0]
        fused = fuse(one.log_probabilities, weights.classifiers)
        classes, rows = ConfidenceInputs(online=online).add(posteriors, fused, one.plain)
        predictions.append(classes)
        inputs.append(rows[labelled := one.classes != UNLABELLED])
        are_right.append((classes == one.classes)[labelled])
    phases = len(held_out[0].counts.starts)
    calibration = calibrate(inputs, are_right, phases=phases, online=online)
    return Selection(chosen(), calibration, predictions)


def _average_of_best(
    grid: Sequence[FusionWeights], scores: Doubles, *, online: bool
) -> FusionWeights:
    """The candidates' mean, weighted by the prior and by how near each is to the best."""
    means = scores.mean(0) + _NEGLIGIBLE_ERROR  # so that the tolerance is never 0
    # The plain classifier generalises worst across patients, but only it works on clips of a single
    # phase. It is used where it halves the error, and is never averaged with the others.
    plain = np.array([candidate.classifiers == _PLAIN for candidate in grid])
    kept = plain if 2 * means[plain].min() < means[~plain].min() else ~plain
    grid, scores, means = list(compress(grid, kept)), scores[:, kept], means[kept]
    excess = scores - scores[:, [means.argmin()]]
    standard_error = excess.std(0) / np.sqrt(len(scores))
    tolerance = standard_error + _TOLERANCE_FLOOR * means.min() / len(scores)
    # The scale and the pseudocount span decades, so they are averaged in logs.
    logs = np.log([(one.evidence_scale, one.transition_pseudocount) for one in grid])
    usual = np.log([_USUAL_SCALE[online], _USUAL_PSEUDOCOUNT])
    unusual = np.square((logs - usual) / (_SCALE_SD, _PSEUDOCOUNT_SD)).sum(1)
    nearness = np.exp(-np.square(excess.mean(0) / tolerance) - unusual / 2)
    points = np.hstack([[one.classifiers for one in grid], logs])
    *mix, log_scale, log_pseudocount = np.average(points, 0, nearness).round(2).tolist()
    return FusionWeights(tuple(mix), math.exp(log_scale), math.exp(log_pseudocount))


def _frame_error(one: HeldOut, mix: Mix) -> float:
    """The share of labelled frames that are wrong before decoding."""
    classes = by_phase(np.exp(fuse(one.log_probabilities, mix))).argmax(1)
    return float(np.mean((classes != one.classes)[one.classes != UNLABELLED]))


def _brier(
    one: HeldOut, batch: Sequence[FusionWeights], scales: TimeScales, online: bool
) -> Doubles:
    """Each candidate's Brier score, which is smooth unlike accuracy and bounded unlike log loss."""
    labelled = one.classes != UNLABELLED
    phases = by_phase(_decode(one, batch, scales, online))[labelled]
    truth = np.eye(phases.shape[2])[one.classes[labelled], None]
    return np.asarray(np.square(phases - truth).sum(2).mean(0))


def _decode(
    one: HeldOut, batch: Sequence[FusionWeights], scales: TimeScales, online: bool
) -> Doubles:
    """HMM posteriors, (frame, candidate, stage), for candidates of the same pseudocount."""
    weights = scales.frame_weights(np.diff(one.times_s, prepend=-np.inf))
    fused = {mix: fuse(one.log_probabilities, mix) for mix in {each.classifiers for each in batch}}
    emissions = [
        likelihoods(fused[each.classifiers], scale=each.evidence_scale, weights=weights)
        for each in batch
    ]
    decoder = Decoder(one.counts, pseudocount=batch[0].transition_pseudocount, pace_s=scales.pace_s)
    return (decoder.filter if online else decoder.smooth)(np.stack(emissions, 1), one.times_s)
