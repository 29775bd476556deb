"""Fitting the estimator of time remaining to whole labelled operations, with NumPy alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from trocar.tasks.phases.remaining.inference import Estimator, Survival
from trocar.timeline import UNLABELLED, Timeline
from trocar.training.arrays import Doubles, Integers

FEWEST_OPERATIONS = 3

_LEAST_LABELLED = 0.75  # of a whole operation's recording
_LEAST_PHASES = 0.8  # of the usual ones, in a whole operation
_MOMENTS = 100  # taken from each operation, so that a long one counts no more than a short one
_FOLDS = 10
_COVERAGE = 0.8
# An archive's operations come from a few surgeons, and say less of the next than their number does.
_MOST_DEGREES = 6
# Priors on the log scale, as a standard deviation and how many operations it is worth.
_DURATION_SD, _DURATION_PRIOR = 0.6, 4
_ERROR_SD, _ERROR_PRIOR = 0.4, 1
_POOLING = 3  # how many operations the error over all phases is worth, in that of each phase


@dataclass(frozen=True)
class Course:
    """How one operation went: its labels and, if it was held out, what was recognised online."""

    labelled: Timeline
    duration_s: float
    recognised: Timeline | None = None


class _Moments(NamedTuple):
    """One operation at even steps: the estimator's inputs, and the answer."""

    phases: Integers
    spent_s: Doubles  # (moment, phase)
    remaining_s: Doubles


class _Operation(NamedTuple):
    totals_s: Doubles  # (phase,)
    ends_s: Doubles  # (phase,): how long before the operation's end each was last seen
    true: _Moments
    seen: _Moments  # as the phase model saw it, where that is known


def fit_estimator(courses: Sequence[Course], labels: Sequence[str]) -> Estimator | None:
    """None unless `FEWEST_OPERATIONS` of the courses are whole operations."""
    whole = _whole(courses, labels)
    if len(whole) < FEWEST_OPERATIONS:
        return None
    operations = [_operation(course, labels) for course in whole]
    survival, bias = _fit(operations)
    return Estimator(
        **vars(survival),
        bias=np.array([bias]),
        half_width=_half_width(operations, len(labels)),
        longest_s=np.array([max(course.duration_s for course in whole)], dtype=float),
    )


def _whole(courses: Sequence[Course], labels: Sequence[str]) -> list[Course]:
    """Those labelled nearly throughout, with nearly all the usual phases: no clips or parts."""
    totals_s = np.array([_totals_s(course.labelled, labels) for course in courses])
    totals_s = totals_s.reshape(len(courses), len(labels))
    labelled_s, has = totals_s.sum(1), totals_s > 0
    is_covered = labelled_s >= _LEAST_LABELLED * np.array([one.duration_s for one in courses])
    # Weighted by time, so that many clips do not outvote a few operations.
    usual = labelled_s @ has > labelled_s.sum() / 2
    is_whole = is_covered & (has[:, usual].sum(1) >= max(_LEAST_PHASES * usual.sum(), 2))
    return [course for course, keep in zip(courses, is_whole, strict=True) if keep]


def _totals_s(timeline: Timeline, labels: Sequence[str]) -> Doubles:
    return np.array([sum(s.duration_s for s in timeline if s.label == name) for name in labels])


def _operation(course: Course, labels: Sequence[str]) -> _Operation:
    """An operation ends with its last label, whatever the recording holds after that."""
    truth = Timeline(span for span in course.labelled if span.label in labels)
    start_s, end_s = truth.spans[0].start_s, truth.end_s
    times_s = start_s + (np.arange(_MOMENTS) + 0.5) / _MOMENTS * (end_s - start_s)

    def moments(timeline: Timeline) -> _Moments:
        spent_s = np.zeros((_MOMENTS, len(labels)))
        for span in timeline:
            passed_s = (times_s - span.start_s).clip(0, span.duration_s)
            spent_s[:, labels.index(span.label)] += passed_s
        phases = timeline.sample(times_s, labels=labels)
        known = phases != UNLABELLED
        return _Moments(phases[known], spent_s[known], end_s - times_s[known])

    last_s = {span.label: span.end_s for span in truth}
    ends_s = np.array([end_s - last_s.get(label, -np.inf) for label in labels])
    true = moments(truth)
    seen = moments(course.recognised) if course.recognised else true
    return _Operation(_totals_s(truth, labels), ends_s, true, seen)


def _fit(operations: Sequence[_Operation]) -> tuple[Survival, float]:
    """The survival model, and its mean error on the log scale."""
    survival = _survival(operations)
    phases, spent_s, remaining_s = map(
        np.concatenate, zip(*(op.seen for op in operations), strict=True)
    )
    left_s = survival.left_s(phases, spent_s)
    errors = survival.to_log(remaining_s) - survival.to_log(left_s)
    # An error on the log scale costs more minutes where more is left.
    return survival, float(np.average(errors, weights=left_s + survival.unit_s))


def _survival(operations: Sequence[_Operation]) -> Survival:
    totals_s = np.array([op.totals_s for op in operations])
    has = totals_s > 0
    counts = has.sum(0).clip(1)
    logs = np.log(np.where(has, totals_s, 1))
    mean = logs.sum(0) / counts
    squares = (has * np.square(logs - mean)).sum(0) + _DURATION_PRIOR * _DURATION_SD**2
    sd = np.sqrt(squares / (counts - 1 + _DURATION_PRIOR))

    # A phase that was never seen is followed by what follows the average moment.
    present = np.eye(len(mean))[np.concatenate([op.true.phases for op in operations])] + 1e-6
    to_come = np.vstack([op.true.remaining_s[:, None] > op.ends_s for op in operations])
    ahead = np.ascontiguousarray(present.T @ to_come / present.sum(0)[:, None])
    return Survival(np.exp(mean), np.pi / np.sqrt(3) / sd, ahead)


def _half_width(operations: Sequence[_Operation], phase_count: int) -> Doubles:
    """The interval in each phase, from the cross-validated errors and Student's t."""
    squares, counts = np.zeros((2, phase_count))
    every_square = []
    for fold in range(min(_FOLDS, len(operations))):
        survival, bias = _fit([op for at, op in enumerate(operations) if at % _FOLDS != fold])
        for phases, spent_s, remaining_s in (op.seen for op in operations[fold::_FOLDS]):
            predicted = survival.to_log(survival.left_s(phases, spent_s)) + bias
            square = np.square(survival.to_log(remaining_s) - predicted)
            every_square.append(square.mean())
            # Errors within an operation go together, so it counts once in each of its phases.
            moments = np.bincount(phases, minlength=phase_count)
            squares += np.bincount(phases, square, phase_count) / moments.clip(1)
            counts += moments > 0
    pooled = (sum(every_square) + _ERROR_PRIOR * _ERROR_SD**2) / (len(operations) + _ERROR_PRIOR)
    sd = np.sqrt((squares + _POOLING * pooled) / (counts + _POOLING))
    degrees = min(len(operations) + _ERROR_PRIOR, _MOST_DEGREES)
    return np.asarray(sd * _student_quantile((1 + _COVERAGE) / 2, degrees))


def _student_quantile(share: float, degrees: float) -> float:
    """By the Cornish-Fisher expansion, which spares `live` the import of SciPy."""
    z = NormalDist().inv_cdf(share)
    return z + (z**3 + z) / (4 * degrees) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * degrees**2)
