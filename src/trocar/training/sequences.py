"""Frames resampled to evenly spaced steps, which the papers' sequence models assume.

A frame after a gap is repeated for each step missed, up to a limit. A frame that falls in the same
period as the one before it is skipped.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from trocar.encoder import FeatureRows
from trocar.timeline import UNLABELLED
from trocar.training.arrays import Floats, Integers, OnlineStep, Probabilities, slices
from trocar.training.operation import Operation
from trocar.training.targets import frame_gap_s

MOST_STEPS_A_FRAME = 8  # keeps the cost of a frame bounded after a lost stream


def step_counts(times_s: NDArray[np.float64], period_s: float) -> Integers:
    """How many times each frame is repeated: 0 skips it."""
    ticks = np.floor(times_s / period_s + 0.5).astype(np.int64)
    return np.diff(ticks, prepend=ticks[0] - 1).clip(0, MOST_STEPS_A_FRAME)


def step_vectors(features: FeatureRows, counts: Integers) -> Iterator[Floats]:
    """The pooled features at each step."""
    frames = (frame for batch in slices(features) for frame in batch)
    for frame, count in zip(frames, counts.tolist(), strict=True):
        yield from [_pooled(frame)] * count


def paced(advance: Callable[[Floats], Probabilities], period_s: float) -> OnlineStep:
    """Wrap a model that advances by even steps, so that it takes frames at any times."""
    last_s: list[float] = []
    answer: Probabilities

    def step(features: NDArray[np.float16], time_s: float) -> Probabilities:
        nonlocal answer
        for _ in range(step_counts(np.array([*last_s, time_s]), period_s)[-1]):
            answer = advance(_pooled(features))
        last_s[:] = [time_s]
        return answer

    return step


@dataclass(frozen=True)
class StepSequence:
    """The training operations as one sequence of steps, end to end."""

    period_s: float
    frames: Integers  # at each step
    classes: Integers  # at each step
    edges: Integers  # each operation's first step, and then the number of steps
    labelled: Integers  # the steps that have a class

    @classmethod
    def of(cls, operations: Sequence[Operation], *, labels: Sequence[str], rate_hz: float) -> Self:
        period_s = frame_gap_s(operations, rate_hz)
        counts = [step_counts(operation.times_s, period_s) for operation in operations]
        frames = np.arange(sum(map(len, counts))).repeat(np.concatenate(counts))
        classes = np.concatenate([op.phases.sample(op.times_s, labels=labels) for op in operations])
        edges = np.cumsum([0, *(count.sum() for count in counts)])
        labelled = np.flatnonzero(classes[frames] != UNLABELLED)
        return cls(period_s, frames, classes[frames], edges, labelled)

    def windows(self, picked: Integers, *, length: int) -> tuple[Integers, Integers]:
        """The steps and classes of the windows that end at `labelled[picked]`.

        A window stays inside its operation. A short operation is padded with its last step,
        unlabelled.
        """
        ends = self.labelled[picked]
        operations = self.edges.searchsorted(ends, side="right") - 1
        wanted = np.maximum(ends - length + 1, self.edges[operations])[:, None] + np.arange(length)
        steps = np.minimum(wanted, self.edges[operations + 1, None] - 1)
        return steps, np.where(steps == wanted, self.classes[steps], UNLABELLED)


def window_offsets(available: int, length: int) -> NDArray[np.int64]:
    """The offsets of `length` consecutive frames, or of fewer stretched by repeating each."""
    return np.arange(length) * min(available, length) // length


def _pooled(frame: NDArray[np.float16]) -> Floats:
    return np.asarray(frame.mean((0, 1), dtype=np.float32))
