"""Labelled operations as the readers learn from them, and new ones spliced out of them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from trocar.tasks.phases.default.decoder import STAGES
from trocar.tasks.phases.default.history import Times
from trocar.timeline import UNLABELLED
from trocar.training import Operation
from trocar.training.pca import Floats
from trocar.training.targets import progress_in_span, tool_presence

_SWITCH_CHANCE = 0.4
_EXCERPT_CHANCE = 0.15
_STRETCH = 0.6  # of the logarithm of a span's duration, either way


@dataclass(frozen=True, eq=False)
class Lesson:
    times_s: Times
    plain: Floats  # (frame, direction)
    stages: NDArray[np.int64]  # or UNLABELLED
    tools: Floats  # (frame, tool): 1, 0, or NaN where nobody said

    @classmethod
    def of(
        cls, operation: Operation, plain: Floats, *, labels: Sequence[str], tools: Sequence[str]
    ) -> Self:
        classes = operation.phases.sample(operation.times_s, labels=labels)
        within = (progress_in_span(classes) * STAGES).astype(np.int64)
        stages = np.where(classes == UNLABELLED, UNLABELLED, classes * STAGES + within)
        return cls(operation.times_s, plain, stages, tool_presence(operation, tools))

    @property
    def classes(self) -> NDArray[np.int64]:
        return self.stages // STAGES  # UNLABELLED stays as it is


def spliced(lessons: Sequence[Lesson], random: np.random.Generator) -> Iterator[Lesson]:
    """Endless operations that never took place: each runs through several, at changing speed.

    The switch from one to another is made in the middle of a phase, where it hides no boundary.
    Some are excerpts, since not every recording starts and ends with its operation.
    """
    pieces = [_pieces(lesson) for lesson in lessons]
    same_phase = defaultdict(list)  # where a piece begins in the middle of each phase
    for number, lesson in enumerate(lessons):
        for index, piece in enumerate(pieces[number][1:], 1):
            same_phase[lesson.classes[piece[0]]].append((number, index))
    longest = max(map(len, pieces))
    while True:
        for number in random.permutation(len(lessons)):
            parts: list[tuple[Lesson, NDArray[np.int64]]] = []
            index = 0
            while index < len(pieces[number]) and len(parts) < 2 * longest:
                if index and random.random() < _SWITCH_CHANCE:
                    others = same_phase[lessons[number].classes[pieces[number][index][0]]]
                    number, index = others[random.integers(len(others))]
                parts.append((lessons[number], pieces[number][index]))
                index += 1
            if random.random() < _EXCERPT_CHANCE:
                first, last = np.sort(random.integers(len(parts), size=2))
                parts = parts[first : last + 1]
            steps_s = [
                np.diff(lesson.times_s, prepend=0)[rows] * np.exp(random.uniform(-1, 1) * _STRETCH)
                for lesson, rows in parts
            ]
            yield Lesson(
                np.concatenate(steps_s).cumsum(),
                np.concatenate([lesson.plain[rows] for lesson, rows in parts]),
                np.concatenate([lesson.stages[rows] for lesson, rows in parts]),
                np.concatenate([lesson.tools[rows] for lesson, rows in parts]),
            )


def _pieces(lesson: Lesson) -> list[NDArray[np.int64]]:
    """Its frames, cut in the middle of each span."""
    stages = lesson.stages
    middles = 1 + np.flatnonzero((np.diff(stages) == 1) & (np.diff(lesson.classes) == 0))
    return np.split(np.arange(len(stages)), middles)
