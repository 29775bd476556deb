"""The even steps at which the papers' phase models run, whatever the times of the frames.

A model takes one step a period. A frame after a gap stands for each step missed, up to a limit,
and a frame that comes within the same period as the last is passed over.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from trocar.encoder import FeatureRows
from trocar.tasks.phases.recipe import Probabilities, Step
from trocar.timeline import UNLABELLED
from trocar.training import Operation
from trocar.training.rate_notes import frame_gap_s
from trocar.training.slices import each_frame

Numbers = NDArray[np.int64]
Vectors = NDArray[np.float32]

MOST_STEPS_A_FRAME = 8  # keeps the cost of a frame bounded after a lost stream


def step_counts(times_s: NDArray[np.float64], period_s: float) -> Numbers:
    """How many steps each frame stands for."""
    ticks = np.floor(times_s / period_s + 0.5).astype(np.int64)
    return np.diff(ticks, prepend=ticks[0] - 1).clip(0, MOST_STEPS_A_FRAME)


def step_vectors(features: FeatureRows, counts: Numbers) -> Iterator[Vectors]:
    """The pooled features at each step."""
    for frame, count in zip(each_frame(features), counts.tolist(), strict=True):
        yield from [_pooled(frame)] * count


def paced(advance: Callable[[Vectors], Probabilities], period_s: float) -> Step:
    """A function of each step's pooled features, as a function of each frame and its time."""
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
class Course:
    """The steps of the training operations, numbered straight through, as their frames are."""

    period_s: float
    frames: Numbers  # at each step
    classes: Numbers  # at each step
    edges: Numbers  # each operation's first step, and then the number of steps
    labelled: Numbers  # the steps that have a class

    @classmethod
    def of(cls, operations: Sequence[Operation], *, labels: Sequence[str], rate_hz: float) -> Self:
        period_s = frame_gap_s(operations, rate_hz)
        counts = [step_counts(operation.times_s, period_s) for operation in operations]
        frames = np.arange(sum(map(len, counts))).repeat(np.concatenate(counts))
        classes = np.concatenate([op.phases.sample(op.times_s, labels=labels) for op in operations])
        edges = np.cumsum([0, *(count.sum() for count in counts)])
        labelled = np.flatnonzero(classes[frames] != UNLABELLED)
        return cls(period_s, frames, classes[frames], edges, labelled)

    def windows(self, picked: Numbers, *, length: int) -> tuple[Numbers, Numbers]:
        """The steps and classes of the windows that end at some labelled steps, by their index.

        A window stays inside its operation. Where that is too short, its last step is repeated,
        unlabelled.
        """
        ends = self.labelled[picked]
        operations = self.edges.searchsorted(ends, side="right") - 1
        wanted = np.maximum(ends - length + 1, self.edges[operations])[:, None] + np.arange(length)
        steps = np.minimum(wanted, self.edges[operations + 1, None] - 1)
        return steps, np.where(steps == wanted, self.classes[steps], UNLABELLED)


def _pooled(frame: NDArray[np.float16]) -> Vectors:
    vector: Vectors = frame.mean((0, 1), dtype=np.float32)
    return vector
