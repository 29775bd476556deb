"""Predicted timelines scored against true ones, as the phase recognition literature does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import cast, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trocar.errors import UsageError
from trocar.metrics.alignment import Segments, align
from trocar.metrics.protocols import Protocol, judge, phase_order
from trocar.metrics.scores import Difference, PhaseScores, Spread
from trocar.metrics.segments import edit_score, midpoints_found, segmental_f1, transitions_found
from trocar.timeline import UNLABELLED, Timeline

Timelines = Timeline | Sequence[Timeline] | Mapping[str, Timeline]
Floats = NDArray[np.float64]

MAX_LABELS = 300  # each operation has a confusion matrix
_PER_PHASE = ("precision", "recall", "f1", "jaccard")
_OVERLAPS = (10, 25, 50)
_LENGTHS = ("1-3 s", "4-10 s", "11-30 s", "31-60 s", "over 60 s")
_LENGTH_EDGES_MS = (3_500, 10_500, 30_500, 60_500)


@dataclass(frozen=True, slots=True)
class _Operation:
    truth: Segments
    predicted: Segments
    accuracy: float
    per_phase: Floats  # (metric, label)
    confusion_ms: Floats  # (label, label or none)
    by_length_ms: Floats  # (right or all, length)


def score_phases(
    truth: Timelines,
    predicted: Timelines,
    *,
    protocol: str = "strict",
    labels: Sequence[str] | None = None,
    background: str | None = None,
) -> PhaseScores:
    """Score one operation, or several paired by position or by name.

    Time that the truth leaves unlabelled is not scored; time with no prediction is wrong.
    `labels` is the order of the phases, which the lenient protocols rest on.
    `background` is a label that counts for accuracy but forms no segments.
    """
    labels, operations = _judge_all(truth, predicted, protocol, labels)
    judged = list(operations.values())
    ignored = [UNLABELLED, *(index for index, label in enumerate(labels) if label == background)]
    rows = {name: _row(operation, ignored) for name, operation in operations.items()}
    columns = {
        metric: Spread.of(row[metric] for row in rows.values())
        for metric in next(iter(rows.values()))
    }
    per_phase = np.stack([operation.per_phase for operation in judged])
    confusion_ms = np.sum([operation.confusion_ms for operation in judged], axis=0)
    by_length = _percent(*np.sum([operation.by_length_ms for operation in judged], axis=0))
    present = np.flatnonzero(confusion_ms.any(axis=1))
    transitions = np.concatenate([transitions_found(one.truth, one.predicted) for one in judged])
    midpoints = np.concatenate([midpoints_found(one.truth, one.predicted) for one in judged])
    precision, recall, f1, jaccard = _mean(_mean(per_phase, axis=0), axis=1).tolist()
    return PhaseScores(
        protocol=protocol,
        accuracy=columns["accuracy"].mean,
        precision=precision,
        recall=recall,
        f1=f1,
        f1_ban=2 * precision * recall / (precision + recall) if recall else 0.0,
        jaccard=jaccard,
        edit=columns["edit"].mean,
        segmental_f1={overlap: columns[f"f1@{overlap}"].mean for overlap in _OVERLAPS},
        accuracy_by_length=dict(zip(_LENGTHS, by_length.tolist(), strict=True)),
        transition_accuracy=float(_percent(transitions.sum(), len(transitions))),
        midpoint_accuracy=float(_percent(midpoints.sum(), len(midpoints))),
        kappa=_kappa(confusion_ms),
        true_segments=sum(len(one.truth.without(ignored)) for one in judged),
        predicted_segments=sum(len(one.predicted.without(ignored)) for one in judged),
        sd={metric: column.sd for metric, column in columns.items()},
        phases={
            labels[index]: dict(zip(_PER_PHASE, map(Spread.of, per_phase.T[index]), strict=True))
            for index in present
        },
        operations=rows,
        confusion_s={
            labels[index]: dict(
                zip([*labels, ""], (confusion_ms[index] / 1000).tolist(), strict=True)
            )
            for index in present
        },
    )


def compare_models(
    truth: Timelines,
    first: Timelines,
    second: Timelines,
    *,
    protocol: str = "strict",
    labels: Sequence[str] | None = None,
    resamples: int = 2000,
    seed: int = 0,
) -> dict[str, Difference]:
    """`first` less `second` in accuracy, precision, recall, F1 and Jaccard.

    The interval is a paired percentile bootstrap: both models meet the same drawn operations.
    """
    count = len(_by_name(truth))
    if count < 2:
        raise UsageError(f"an interval over operations needs two or more of them, not {count}")
    draws = np.random.default_rng(seed).multinomial(count, np.full(count, 1 / count), resamples)
    weights = np.vstack([np.ones(count), draws])

    def resampled(predicted: Timelines) -> Floats:
        operations = _judge_all(truth, predicted, protocol, labels)[1].values()
        accuracy = weights @ [operation.accuracy for operation in operations] / count
        per_phase = np.stack([operation.per_phase for operation in operations])
        sums = np.tensordot(weights, np.nan_to_num(per_phase), axes=1)
        means = _percent(sums, np.tensordot(weights, ~np.isnan(per_phase), axes=1)) / 100
        return np.vstack([accuracy, _mean(means, axis=2).T])

    differences = np.nan_to_num(resampled(first)) - np.nan_to_num(resampled(second))
    return {
        metric: Difference(float(values[0]), *np.percentile(values[1:], (2.5, 97.5)).tolist())
        for metric, values in zip(("accuracy", *_PER_PHASE), differences, strict=True)
    }


def _by_name(timelines: Timelines) -> Mapping[str, Timeline]:
    if isinstance(timelines, Mapping):
        return timelines
    listed = [timelines] if isinstance(timelines, Timeline) else timelines
    return {str(position): timeline for position, timeline in enumerate(listed)}


def _judge_all(
    truth: Timelines, predicted: Timelines, protocol: str, order: Sequence[str] | None
) -> tuple[list[str], dict[str, _Operation]]:
    if protocol not in get_args(Protocol):
        raise UsageError(f"no protocol {protocol!r}; use {', '.join(get_args(Protocol))}")
    truths, predictions = _by_name(truth), _by_name(predicted)
    if unpaired := truths.keys() ^ predictions.keys():
        raise UsageError(f"only one of truth and prediction has {', '.join(sorted(unpaired))}")
    if not truths:
        raise UsageError("there are no operations to score")
    for name, timeline in truths.items():
        if not any(span.duration_s >= 0.002 for span in timeline):
            raise UsageError(f"the truth of operation {name} has no labels to score against")
    order = phase_order(truths.values()) if order is None else order
    used = (label for one in (*truths.values(), *predictions.values()) for label in one.labels)
    labels = list(dict.fromkeys([*order, *used]))
    if len(labels) > MAX_LABELS:
        raise UsageError(f"at most {MAX_LABELS} different labels are scored, not {len(labels):,}")
    return labels, {
        name: _judge(timeline, predictions[name], cast(Protocol, protocol), order, labels)
        for name, timeline in truths.items()
    }


def _judge(
    truth: Timeline,
    predicted: Timeline,
    protocol: Protocol,
    order: Sequence[str],
    labels: list[str],
) -> _Operation:
    true_segments, predicted_segments = align(truth, predicted, labels)
    pieces = judge(true_segments, predicted_segments, protocol, order)
    confusion_ms, right_ms = np.zeros((2, len(labels), len(labels) + 1))
    np.add.at(confusion_ms, (pieces.truth, pieces.predicted), pieces.durations_ms)
    np.add.at(right_ms, (pieces.truth, pieces.predicted), pieces.durations_ms * pieces.right)

    def in_union(table_ms: Floats) -> Floats:
        return np.asarray(table_ms.sum(axis=1) + table_ms.sum(axis=0)[:-1] - table_ms.diagonal())

    hits_ms = in_union(right_ms)
    true_ms, predicted_ms = confusion_ms.sum(axis=1), confusion_ms.sum(axis=0)[:-1]
    wholes_ms = [predicted_ms, true_ms, (true_ms + predicted_ms) / 2, in_union(confusion_ms)]
    # Forgiven moments can take a lenient score past 100.
    per_phase = np.where(true_ms > 0, np.minimum(_percent(hits_ms, wholes_ms), 100), np.nan)

    lengths_ms = true_segments.ends_ms - true_segments.starts_ms
    bins = np.digitize(lengths_ms, _LENGTH_EDGES_MS)[true_segments.index_at(pieces.starts_ms)]
    by_length_ms = [
        np.bincount(bins, pieces.durations_ms * counted, minlength=len(_LENGTHS))
        for counted in (pieces.truth == pieces.predicted, 1)
    ]
    accuracy = float(_percent(right_ms.sum(), confusion_ms.sum()))
    return _Operation(
        true_segments, predicted_segments, accuracy, per_phase, confusion_ms, np.array(by_length_ms)
    )


def _row(operation: _Operation, ignored: Sequence[int]) -> dict[str, float]:
    truth, predicted = operation.truth.without(ignored), operation.predicted.without(ignored)
    return {
        "accuracy": operation.accuracy,
        **dict(zip(_PER_PHASE, _mean(operation.per_phase, axis=1).tolist(), strict=True)),
        "edit": edit_score(truth, predicted),
        **{f"f1@{least}": f1 for least, f1 in segmental_f1(truth, predicted, _OVERLAPS).items()},
    }


def _kappa(confusion_ms: Floats) -> float:
    shares = confusion_ms / confusion_ms.sum()
    by_chance = shares.sum(axis=1) @ shares.sum(axis=0)[:-1]
    return float(_percent(shares.trace() - by_chance, 1 - by_chance))


def _percent(part: ArrayLike, whole: ArrayLike) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(100 * np.divide(part, whole))


def _mean(values: Floats, *, axis: int) -> Floats:
    """The mean of the defined values; unlike nanmean, quiet where there are none."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values, axis=axis) / np.sum(~np.isnan(values), axis=axis))
