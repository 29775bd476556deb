"""Operations with fewer frames, for cross-validation, which needs only about one for each pace."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean, median

from trocar.training.operation import Operation
from trocar.training.targets import labels_with_frames

_PACES_A_SPAN, _PACES_A_SHORT_PHASE = 40, 8


def frames_a_pace(operations: Sequence[Operation]) -> float:
    """How many frames in a row say the same thing, going by the lengths of the labelled phases."""
    by_phase = defaultdict(list)
    for operation in operations:
        for span in operation.phases.joined():
            by_phase[span.label].append(span.duration_s)
    span_s = median(each for spans_s in by_phase.values() for each in spans_s)
    shortest_s = min(map(fmean, by_phase.values()))
    period_s = median(op.duration_s / len(op.times_s) for op in operations)
    return max(min(span_s / _PACES_A_SPAN, shortest_s / _PACES_A_SHORT_PHASE) / period_s, 1)


def thinned(operations: Sequence[Operation]) -> dict[Operation, Operation]:
    """Each with one frame in every few, unless that would leave one of its labels with none."""
    # A power of two, so that a correction seldom asks for other frames than were encoded before.
    every = 2 ** round(math.log2(frames_a_pace(operations)))
    return {op: _thinned(op, every) if every > 1 else op for op in operations}


def _thinned(operation: Operation, every: int) -> Operation:
    fewer = replace(
        operation,
        times_s=operation.times_s[::every],
        frames=(),
        features=partial(operation.features, every=every),
    )
    return fewer if labels_with_frames(fewer) == labels_with_frames(operation) else operation
