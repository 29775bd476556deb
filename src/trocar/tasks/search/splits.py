"""Repeated random 50/50 splits for evaluating search, with two test cases or more."""

import math
import random
from collections.abc import Sequence
from dataclasses import replace

from trocar.errors import UsageError
from trocar.timeline import PHASE_TRACK, Span, Timeline
from trocar.training import Operation
from trocar.training.splits import Fold, grouped, holding_out


def split_by_group(
    operations: Sequence[Operation], *, by: str | None, repeats: int, seed: int
) -> list[Fold]:
    """Half of the operations, or of the values of the field `by`, are tested. No split repeats."""
    groups = list(grouped(operations, by=by).values())
    fewest = 1 if min(map(len, groups)) > 1 else 2
    size = max(len(groups) // 2, fewest)
    if size >= len(groups):
        raise UsageError(
            "scoring search needs a labelled operation to train on and two to search between, "
            f"and there are {len(operations)}"
        )
    draw = random.Random(seed)
    chosen: dict[tuple[int, ...], None] = {}
    while len(chosen) < min(repeats, math.comb(len(groups), size)):
        chosen[tuple(sorted(draw.sample(range(len(groups)), size)))] = None
    return [
        holding_out(f"split {number}", operations, {op for at in indices for op in groups[at]})
        for number, indices in enumerate(chosen, 1)
    ]


def split_by_clip(operations: Sequence[Operation], *, repeats: int, seed: int) -> list[Fold]:
    """Kumar et al.'s protocol: half of each label's spans are tested, whatever their operation."""
    by_label: dict[str, list[tuple[Operation, Span]]] = {}
    for operation in operations:
        for span in operation.phases:
            by_label.setdefault(span.label, []).append((operation, span))
    draw, folds = random.Random(seed), []
    for number in range(1, repeats + 1):
        # Of three clips two are tested, since one alone would have nothing to find.
        tested = {
            clip
            for clips in by_label.values()
            for clip in draw.sample(clips, 2 if len(clips) == 3 else len(clips) // 2)
        }
        train, test = (_side(operations, tested, tested=side) for side in (False, True))
        folds.append(Fold(f"split {number}", train, test))
    return folds


def _side(
    operations: Sequence[Operation], clips: set[tuple[Operation, Span]], *, tested: bool
) -> tuple[Operation, ...]:
    return tuple(
        replace(operation, tracks={PHASE_TRACK: Timeline(spans)})
        for operation in operations
        if (spans := [span for span in operation.phases if ((operation, span) in clips) == tested])
    )
