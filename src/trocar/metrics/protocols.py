"""Which moments count as right: the strict protocol, and Cholec80's two lenient ones."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from trocar.metrics.alignment import Integers, Segments
from trocar.timeline import UNLABELLED, Timeline
from trocar.workflows import CHOLEC80_PHASES, M2CAI_PHASES

Protocol = Literal["strict", "relaxed", "official"]
TOLERANCE_MS = 10_000

_BENCHMARK_ORDERS = (CHOLEC80_PHASES, M2CAI_PHASES, *map(tuple, ("0123456", "1234567", "01234567")))


@dataclass(frozen=True, slots=True)
class Pieces:
    """Stretches within which neither timeline, nor the verdict, changes."""

    starts_ms: Integers
    durations_ms: Integers
    truth: Integers
    predicted: Integers
    right: NDArray[np.bool_]


def phase_order(truths: Iterable[Timeline]) -> tuple[str, ...]:
    """A benchmark's own order where the labels are its; else by number, or by usual start."""
    return order_of_starts(map(first_starts_s, truths))


def first_starts_s(timeline: Timeline) -> dict[str, float]:
    return {span.label: span.start_s for span in reversed(timeline.spans)}


def order_of_starts(operations: Iterable[Mapping[str, float]]) -> tuple[str, ...]:
    """`phase_order`, from each operation's `first_starts_s`."""
    starts_s = defaultdict(list)
    for operation in operations:
        for label, start_s in operation.items():
            starts_s[label].append(start_s)
    for order in _BENCHMARK_ORDERS:
        if starts_s.keys() <= set(order):
            return order
    if all(label.isdecimal() for label in starts_s):
        return tuple(sorted(starts_s, key=int))
    return tuple(sorted(starts_s, key=lambda label: (np.median(starts_s[label]), label)))


def judge(truth: Segments, predicted: Segments, protocol: Protocol, order: Sequence[str]) -> Pieces:
    """Cut an operation into pieces, and say of each whether the prediction counts as right.

    `relaxed` forgives the phase before in a true segment's first 10 s, and the phase after in its
    last 10 s. For Cholec80 and M2CAI it forgives two phases back in the last two phases, and two
    ahead in the last four. `official` copies the slip of Cholec80's script, which tests a segment's
    last 10 s and forgives the matching moments of its first.
    """
    margins_ms = np.minimum(truth.ends_ms - truth.starts_ms, TOLERANCE_MS)
    # How far a segment's last ten seconds lie after its first ten.
    lags_ms = truth.ends_ms - margins_ms - truth.starts_ms
    cuts_ms = np.concatenate(
        [
            truth.starts_ms,
            truth.starts_ms + margins_ms,
            truth.ends_ms - margins_ms,
            predicted.starts_ms,
            np.maximum(predicted.starts_ms - lags_ms[truth.index_at(predicted.starts_ms)], 0),
        ]
    )
    edges_ms = np.union1d(cuts_ms, truth.ends_ms)
    starts_ms = edges_ms[:-1]
    segment = truth.index_at(starts_ms)
    true_classes, guesses = truth.classes[segment], predicted.class_at(starts_ms)
    right = true_classes == guesses

    if protocol != "strict":
        # The benchmarks' closing phases come in either order, so there two steps are forgiven.
        from_end = len(order) - true_classes if tuple(order) in _BENCHMARK_ORDERS else np.inf

        def near(guesses: Integers, *, direction: int, closing_phases: int) -> NDArray[np.bool_]:
            steps = (guesses - true_classes) * direction
            is_phase = (guesses != UNLABELLED) & (guesses < len(order))
            return np.asarray(is_phase & (steps >= 1) & (steps <= 1 + (from_end <= closing_phases)))

        opening = starts_ms < (truth.starts_ms + margins_ms)[segment]
        right |= opening & near(guesses, direction=-1, closing_phases=2)
        if protocol == "relaxed":
            closing = starts_ms >= (truth.ends_ms - margins_ms)[segment]
            right |= closing & near(guesses, direction=1, closing_phases=4)
        else:
            # The benchmark script's slip: it tests the closing seconds and forgives the opening.
            later = predicted.class_at(starts_ms + lags_ms[segment])
            right |= opening & near(later, direction=1, closing_phases=4)
    return Pieces(starts_ms, np.diff(edges_ms), true_classes, guesses, right)
