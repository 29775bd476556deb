"""Limits on the footage that the default recipes train on, which bound time and memory."""

from collections.abc import Sequence

from trocar.errors import UsageError
from trocar.training.operation import Operation

MOST_LABELLED_FRAMES = 1_000_000
MOST_LABELLED_CASES = 10_000
MANY_OPERATIONS = 12  # from this many, tuning runs longer and validation takes a sample
ENOUGH_FRAMES = 90_000  # for any step that can do with a sample: 25 hours at 1 Hz


def frame_count(operations: Sequence[Operation]) -> int:
    return sum(len(operation.times_s) for operation in operations)


def require_within_limits(labelled: Sequence[Operation]) -> None:
    frames = frame_count(labelled)
    if frames > MOST_LABELLED_FRAMES or len(labelled) > MOST_LABELLED_CASES:
        raise UsageError(
            f"the default recipe learns from at most {MOST_LABELLED_CASES:,} labelled cases with "
            f"{MOST_LABELLED_FRAMES:,} frames, not {len(labelled):,} with {frames:,}",
            code="too_much_to_learn",
        )
