"""What held-out operations teach: how far to trust each source, and how sure to be."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, product

import numpy as np
from numpy.typing import NDArray

from trocar.tasks.phases.default.classifiers import Scales
from trocar.tasks.phases.default.decoder import Decoder, Doubles, Order, by_phase
from trocar.tasks.phases.default.fusion import Trust, confidence, grounds, likelihoods, pooled
from trocar.tasks.phases.default.history import Times
from trocar.timeline import UNLABELLED
from trocar.training.pca import Floats

# Each list begins with what assumes least about a new operation.
_PLAIN, _CENTRED = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0)
_WITH_CONTEXT = [(0.0, 0.5, 0.5), (0.0, 0.0, 1.0)]
_POWERS = (2.0, 1.0, 0.5, 0.25, 0.12, 0.06, 0.03)
_LENIENCIES = (0.1, 1e-6, 1e-11)
_FAULTLESS = 0.01  # a Brier score below this leaves nothing to choose by
_DOUBT = 0.8  # of the best score, shared among the operations: a few may agree by chance
_FRAMES_A_SHORT_PHASE = 6  # with nothing held out: how many independent looks one is worth
UNCALIBRATED = np.array([-3.0, 3.0, 2.5])


@dataclass(frozen=True, eq=False)
class Trial:
    """An operation, as seen by an encoder, readers and an order that were made without it."""

    times_s: Times
    classes: NDArray[np.int64]
    evidence: Floats  # (frame, reader, stage)
    order: Order


@dataclass(frozen=True)
class Choice:
    trust: Trust
    calibration: Doubles
    predictions: Sequence[NDArray[np.int64]] = ()  # of each trial, by a choice made without it


def guess(order: Order, scales: Scales) -> Choice:
    """For when no operation can be held out."""
    power = min(_FRAMES_A_SHORT_PHASE * scales.period_s / order.usual_s.min(), _POWERS[0])
    return Choice(Trust(_CENTRED, float(power), _LENIENCIES[0]), UNCALIBRATED)


def choose(trials: Sequence[Trial], *, period_s: float, online: bool, context: bool) -> Choice:
    mixes = [_PLAIN, _CENTRED] + _WITH_CONTEXT * context
    groups = [
        [Trust(mix, power, leniency) for mix, power in product(mixes, _POWERS)]
        for leniency in _LENIENCIES
    ]
    trusts = [trust for group in groups for trust in group]
    errors = np.array(
        [
            np.concatenate([_errors(trial, group, period_s, online) for group in groups])
            for trial in trials
        ]
    )
    # People place a boundary to within a frame or so, and a wrong frame scores 2.
    changes = [np.count_nonzero(np.diff(trial.classes)) / len(trial.classes) for trial in trials]
    faultless = _FAULTLESS + 2 * float(np.mean(changes))
    predictions, reasons = [], []
    for index, trial in enumerate(trials):
        apart = _consensus(trusts, np.delete(errors, index, 0), faultless)
        beliefs = _beliefs(trial, [apart], period_s, online)[:, 0]
        classes, found = grounds(beliefs, pooled(trial.evidence, apart.readers))
        predictions.append(classes)
        reasons.append(found)
    return Choice(
        _consensus(trusts, errors, faultless),
        _calibration(trials, predictions, reasons),
        predictions,
    )


def _consensus(trusts: Sequence[Trust], errors: Doubles, faultless: float) -> Trust:
    """The middle of the trusts that did about as well as the best.

    A few operations cannot single one out, and the one that wins on them is mostly lucky.
    """
    means = errors.mean(0)
    if means.min() < faultless:
        return trusts[int((means < faultless).argmax())]
    # The plain reader is misled by each new patient, but only it can read clips of one phase.
    plain = np.array([trust.readers == _PLAIN for trust in trusts])
    kept = plain if 2 * means[plain].min() < means[~plain].min() else ~plain
    trusts, errors, means = list(compress(trusts, kept)), errors[:, kept], means[kept]
    losses = errors - errors[:, [means.argmin()]]
    doubt = losses.std(0) / np.sqrt(len(errors)) + _DOUBT * means.min() / len(errors)
    weights = np.exp(-np.square(losses.mean(0) / doubt))
    rows = [[*trust.readers, np.log(trust.frame), np.log(trust.leniency)] for trust in trusts]
    *shares, frame, leniency = np.average(rows, 0, weights).round(2).tolist()
    return Trust(tuple(shares), math.exp(frame), math.exp(leniency))


def _errors(trial: Trial, trusts: Sequence[Trust], period_s: float, online: bool) -> Doubles:
    """Brier scores. Unlike accuracy they move smoothly, and unlike log loss they are bounded."""
    labelled = trial.classes != UNLABELLED
    phases = by_phase(_beliefs(trial, trusts, period_s, online))[labelled]
    truth = np.eye(phases.shape[2])[trial.classes[labelled], None]
    return np.asarray(np.square(phases - truth).sum(2).mean(0))


def _beliefs(trial: Trial, trusts: Sequence[Trust], period_s: float, online: bool) -> Doubles:
    """Shaped (frame, trust, stage), for trusts of one leniency."""
    periods = np.diff(trial.times_s, prepend=-np.inf) / period_s
    looks = {mix: pooled(trial.evidence, mix) for mix in {trust.readers for trust in trusts}}
    evidence = [likelihoods(looks[one.readers], power=one.frame, periods=periods) for one in trusts]
    decoder = Decoder(trial.order, leniency=trusts[0].leniency)
    return (decoder.filter if online else decoder.smooth)(np.stack(evidence, 1), trial.times_s)


def _calibration(
    trials: Sequence[Trial], predictions: Sequence[NDArray[np.int64]], reasons: Sequence[Doubles]
) -> Doubles:
    """Logistic regression of being right on the grounds for it. Operations count alike."""
    labelled = [trial.classes != UNLABELLED for trial in trials]
    share = np.concatenate([frames / frames.sum() for frames in labelled])
    x = np.concatenate(reasons)
    y = np.concatenate(predictions) == np.concatenate([trial.classes for trial in trials])
    phases, pull = len(trials[0].order.starts), 0.01 * np.eye(len(UNCALIBRATED))
    calibration = UNCALIBRATED
    for _ in range(50):  # Fisher scoring, in half steps
        sure = confidence(x, calibration, phases=phases).clip(max=1 - 1e-9)
        curve = (sure - 1 / phases) / (1 - 1 / phases)
        slope = x.T @ (share * (y - sure) * curve / sure) - pull @ (calibration - UNCALIBRATED)
        information = (x.T * (share * curve**2 * (1 - sure) / sure)) @ x + pull
        calibration = calibration + np.linalg.solve(information, slope) / 2
    return calibration
