"""Training examples for the classifiers, and augmentation by splicing them together."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from trocar.tasks.phases.default.decoder import STAGES
from trocar.timeline import UNLABELLED
from trocar.training import Operation
from trocar.training.arrays import Floats, Integers, Times
from trocar.training.targets import progress_in_span, tool_presence

_SWITCH_CHANCE = 0.4
_EXCERPT_CHANCE = 0.15
_STRETCH = 0.6  # a piece's duration is scaled by up to exp(0.6), either way


@dataclass(frozen=True, eq=False)
class Example:
    """One operation's projected features and targets."""

    times_s: Times
    plain: Floats  # (frame, component): the projected features
    stages: Integers  # or UNLABELLED
    tools: Floats  # (frame, tool): 1, 0, or NaN where tools were not labelled

    @classmethod
    def of(
        cls, operation: Operation, plain: Floats, *, labels: Sequence[str], tools: Sequence[str]
    ) -> Self:
        classes = operation.phases.sample(operation.times_s, labels=labels)
        within = (progress_in_span(classes) * STAGES).astype(np.int64)
        stages = np.where(classes == UNLABELLED, UNLABELLED, classes * STAGES + within)
        return cls(operation.times_s, plain, stages, tool_presence(operation, tools))

    @property
    def classes(self) -> Integers:
        return self.stages // STAGES  # UNLABELLED stays as it is


def spliced(examples: Sequence[Example], random: np.random.Generator) -> Iterator[Example]:
    """Endless synthetic operations, joined from pieces of real ones at random speeds.

    A join lies in the middle of a phase, so that every boundary is a real one. Some are excerpts,
    since not every recording starts and ends with its operation.
    """
    pieces = [_pieces(example) for example in examples]
    same_phase = defaultdict(list)  # where a piece begins in the middle of each phase
    for number, example in enumerate(examples):
        for index, piece in enumerate(pieces[number][1:], 1):
            same_phase[example.classes[piece[0]]].append((number, index))
    longest = max(map(len, pieces))
    while True:
        for number in random.permutation(len(examples)):
            parts: list[tuple[Example, Integers]] = []
            index = 0
            while index < len(pieces[number]) and len(parts) < 2 * longest:
                if index and random.random() < _SWITCH_CHANCE:
                    others = same_phase[examples[number].classes[pieces[number][index][0]]]
                    number, index = others[random.integers(len(others))]
                parts.append((examples[number], pieces[number][index]))
                index += 1
            if random.random() < _EXCERPT_CHANCE:
                first, last = np.sort(random.integers(len(parts), size=2))
                parts = parts[first : last + 1]
            steps_s = [
                np.diff(example.times_s, prepend=0)[rows] * np.exp(random.uniform(-1, 1) * _STRETCH)
                for example, rows in parts
            ]
            yield Example(
                np.concatenate(steps_s).cumsum(),
                np.concatenate([example.plain[rows] for example, rows in parts]),
                np.concatenate([example.stages[rows] for example, rows in parts]),
                np.concatenate([example.tools[rows] for example, rows in parts]),
            )


def _pieces(example: Example) -> list[Integers]:
    """An example's frame indices, split in the middle of each span."""
    stages = example.stages
    middles = 1 + np.flatnonzero((np.diff(stages) == 1) & (np.diff(example.classes) == 0))
    return np.split(np.arange(len(stages)), middles)
