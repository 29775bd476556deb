"""The clips that search is trained on, and the windows that are drawn from them (4.1.2)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from trocar.training import Operation
from trocar.training.arrays import Integers
from trocar.training.sequences import window_offsets


@dataclass(frozen=True)
class Clip:
    """A labelled span, in frames numbered straight through the operations."""

    first: int
    frames: int
    label: str
    part: tuple[int, int] = (0, 1)  # its windows start in this one of so many equal parts

    def window(self, length: int, random: np.random.Generator, *, stretched: float = 0) -> Integers:
        """`length` consecutive frames, or all of a shorter clip, stretched to that length.

        A `stretched` share of windows take fewer frames than they could, as a short query has.
        """
        taken = min(length, self.frames)
        if random.random() < stretched:
            taken = int(random.integers(taken)) + 1
        part, parts = self.part
        start = int((part + random.random()) / parts * (self.frames - taken + 1))
        return self.first + start + window_offsets(taken, length)


def labelled_clips(operations: Sequence[Operation]) -> list[Clip]:
    """A clip for each labelled span that has a frame."""
    clips, before = [], 0
    for operation in operations:
        for span in operation.phases:
            first, stop = operation.times_s.searchsorted((span.start_s, span.end_s)).tolist()
            if stop > first:
                clips.append(Clip(before + first, stop - first, span.label))
        before += len(operation.times_s)
    return clips


def cut_into(clips: Sequence[Clip], count: int) -> list[Clip]:
    """`count` parts of the clips: one of each, and the rest shared out by length."""
    ends = np.cumsum([0, *(clip.frames for clip in clips)])
    extra = np.diff(ends * (count - len(clips)) // ends[-1]).tolist()
    return [
        replace(clip, part=(part, 1 + more))
        for clip, more in zip(clips, extra, strict=True)
        for part in range(1 + more)
    ]
