"""What held-out operations teach: how far to trust each source, and how sure to be."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from trocar.phases.history import Times
from trocar.phases.order import Decoder, Doubles, Order, by_phase
from trocar.phases.projection import Floats
from trocar.phases.readers import Scales
from trocar.phases.verdict import Trust, confidence, grounds, likelihoods, pooled
from trocar.timeline import UNLABELLED

# Each list begins with what assumes least about a new operation.
_LINEAR = [(1.0, 0.0, 0.0), (0.0, 1.0, 0.0)]
_WITH_CONTEXT = [(0.0, 0.5, 0.5), (0.0, 0.0, 1.0)]
_POWERS = (2.0, 1.0, 0.5, 0.25, 0.12, 0.06, 0.03)
_LENIENCIES = (0.1, 1e-4, 1e-8)
_FAULTLESS = 0.01  # a Brier score below this leaves nothing to choose by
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
    return Choice(Trust(_LINEAR[1], float(power), _LENIENCIES[0]), UNCALIBRATED)


def choose(trials: Sequence[Trial], *, period_s: float, online: bool, context: bool) -> Choice:
    mixes = _LINEAR + _WITH_CONTEXT * context
    trusts = [
        Trust(mix, power, leniency) for leniency, mix, power in product(_LENIENCIES, mixes, _POWERS)
    ]
    errors, predictions = np.empty((len(trials), len(trusts))), []
    for trial, row in zip(trials, errors, strict=True):
        labelled = trial.classes != UNLABELLED
        truth = np.eye(len(trial.order.starts))[trial.classes[labelled], None]
        found = []
        for group in np.split(np.arange(len(trusts)), len(_LENIENCIES)):
            phases = by_phase(_beliefs(trial, [trusts[i] for i in group], period_s, online))
            row[group] = np.square(phases[labelled] - truth).sum(2).mean(0)
            found.append(phases.argmax(2).astype(np.int16))
        predictions.append(np.hstack(found))

    trust = trusts[_best(errors)]
    apart = [_best(np.delete(errors, index, 0)) for index in range(len(trials))]
    return Choice(
        trust,
        _calibration(trials, trust, period_s, online),
        [found[:, best].astype(np.int64) for found, best in zip(predictions, apart, strict=True)],
    )


def _best(errors: Doubles) -> int:
    return int(errors.mean(0).clip(_FAULTLESS).argmin())


def _beliefs(trial: Trial, trusts: Sequence[Trust], period_s: float, online: bool) -> Doubles:
    """Shaped (frame, trust, stage), for trusts of one leniency."""
    periods = np.diff(trial.times_s, prepend=-np.inf) / period_s
    looks = {mix: pooled(trial.evidence, mix) for mix in {trust.readers for trust in trusts}}
    evidence = [likelihoods(looks[one.readers], power=one.frame, periods=periods) for one in trusts]
    decoder = Decoder(trial.order, leniency=trusts[0].leniency)
    return (decoder.filter if online else decoder.smooth)(np.stack(evidence, 1), trial.times_s)


def _calibration(trials: Sequence[Trial], trust: Trust, period_s: float, online: bool) -> Doubles:
    """Logistic regression of being right on the grounds for it. Operations count alike."""
    reasons, right, shares = [], [], []
    for trial in trials:
        beliefs = _beliefs(trial, [trust], period_s, online)[:, 0]
        classes, found = grounds(beliefs, pooled(trial.evidence, trust.readers))
        labelled = trial.classes != UNLABELLED
        reasons.append(found[labelled])
        right.append((classes == trial.classes)[labelled])
        shares.append(np.full(labelled.sum(), 1 / labelled.sum()))
    x, y, share = map(np.concatenate, (reasons, right, shares))
    phases, pull = len(trials[0].order.starts), 0.01 * np.eye(len(UNCALIBRATED))
    calibration = UNCALIBRATED
    for _ in range(50):  # Fisher scoring, in half steps
        sure = confidence(x, calibration, phases=phases).clip(max=1 - 1e-9)
        curve = (sure - 1 / phases) / (1 - 1 / phases)
        slope = x.T @ (share * (y - sure) * curve / sure) - pull @ (calibration - UNCALIBRATED)
        information = (x.T * (share * curve**2 * (1 - sure) / sure)) @ x + pull
        calibration = calibration + np.linalg.solve(information, slope) / 2
    return calibration
