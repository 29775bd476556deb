"""Sampling augmented training windows for the default search network."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trocar.index.steps import Vectors
from trocar.tasks.search.default.inference import alone, in_context
from trocar.timeline import UNLABELLED
from trocar.training.targets import progress_in_span

_BATCH_STEPS, _BATCH_WINDOWS = 1024, 96
_CONTEXT_STEPS = 128
_CONTEXT_SHARE, _CUT_SHARE = 0.3, 0.35
_WARP = 0.3  # of the logarithm of the speed
_MIXING, _NOISE, _DROPPED = 0.5, 1.0, 0.3
_POSITION_NOISE = 0.2
_PATIENT_NOISE_IN_CONTEXT = 0.3


@dataclass(frozen=True)
class Example:
    """One case's projected features and classes, at the network's steps."""

    steps: Vectors
    classes: NDArray[np.int64]
    whole: bool  # an operation, and not a clip of one
    pseudo_labelled: bool = False  # its classes are a teacher's predictions


class Batch(NamedTuple):
    """Windows, concatenated along time."""

    # For each step:
    steps: Vectors
    cues: Vectors
    classes: NDArray[np.int64]
    progress: Vectors  # through its span, from 0 to 1
    pooled: NDArray[np.bool_]  # whether it is in the span that its window was drawn from
    windows: NDArray[np.int64]
    # For each window:
    window_classes: NDArray[np.int64]
    positives: NDArray[np.bool_]  # (window, window): which pairs may be contrastive positives


class WindowSampler:
    """Draws three kinds of window, as search meets them.

    They are a moment in the context of its operation, a whole labelled span, and any short clip.
    """

    def __init__(self, examples: Sequence[Example]) -> None:
        self._examples = examples
        self._views = [
            (alone(example.steps), in_context(example.steps) if example.whole else None)
            for example in examples
        ]
        self._spans = np.array(
            [(at, *span) for at, example in enumerate(examples) for span in _spans(example.classes)]
        )
        self._progress = [progress_in_span(one.classes).astype(np.float32) for one in examples]
        owners, classes, firsts, stops = self._spans.T
        # Square roots: long spans and common labels come up more often, but not in proportion.
        weights = np.sqrt(stops - firsts)
        pseudo_labelled = np.array([example.pseudo_labelled for example in examples])[owners]
        if pseudo_labelled.any():
            weights[pseudo_labelled] *= min(
                weights[~pseudo_labelled].sum() / weights[pseudo_labelled].sum(), 1
            )
        weights /= np.sqrt(np.bincount(classes, weights))[classes]
        self._chances = weights / weights.sum()
        self._in_one_operation = np.bincount(np.unique(self._spans[:, :2], axis=0)[:, 1]) == 1
        # A random mix of these rows is an offset like that from one patient to another.
        means = np.array([example.steps.mean(axis=0) for example in examples])
        whole = np.array([example.whole for example in examples])
        centre = means[whole].mean(axis=0) if whole.any() else 0
        self._patients = (means[whole] - centre) / math.sqrt(max(whole.sum(), 1))

    def batch(self, random: np.random.Generator) -> Batch:
        drawn = self._spans[random.choice(len(self._spans), _BATCH_WINDOWS, p=self._chances)]
        parts, total = [], 0
        for at, _, first, stop in drawn.tolist():
            parts.append(self._window(at, first, stop, random))
            if (total := total + len(parts[-1][0])) >= _BATCH_STEPS:
                break
        steps, cues, classes, progress, pooled = map(np.concatenate, zip(*parts, strict=True))
        windows = np.repeat(np.arange(len(parts)), [len(part[0]) for part in parts])

        # Mixup, noise and dropout, since tuned features are far cleaner on training operations.
        mixed = _MIXING * random.random((len(parts), 1), np.float32)
        steps += mixed[windows] * (np.roll(steps, total // 2, axis=0) - steps)
        steps += _NOISE * steps.std() * random.standard_normal(steps.shape, np.float32)
        steps *= (random.random((len(parts), steps.shape[1])) > _DROPPED)[windows]
        steps /= 1 - _DROPPED

        owners, window_classes = drawn[: len(parts), :2].T.copy()
        positives = (owners[:, None] != owners) | self._in_one_operation[window_classes, None]
        return Batch(steps, cues, classes, progress, pooled, windows, window_classes, positives)

    def _window(
        self, at: int, first: int, stop: int, random: np.random.Generator
    ) -> tuple[Vectors, Vectors, NDArray[np.int64], Vectors, NDArray[np.bool_]]:
        example, (view, context), kind = self._examples[at], self._views[at], random.random()
        middle = int(random.integers(first, stop))
        patient = random.standard_normal(len(self._patients), np.float32) @ self._patients
        if context and kind < _CONTEXT_SHARE:
            view, patient = context, _PATIENT_NOISE_IN_CONTEXT * patient
            before = after = _CONTEXT_STEPS / 2
        elif kind > 1 - _CUT_SHARE and stop - first < 1.5 * _CONTEXT_STEPS:
            before, after = middle - first, stop - 1 - middle
        else:
            before = after = (_CONTEXT_STEPS / 2) ** random.random() / 2
        speed = math.exp(random.uniform(-_WARP, _WARP))
        offsets = np.arange(-int(before / speed), int(after / speed) + 1) * speed
        picks = middle + np.rint(offsets).astype(np.intp)
        picks = picks[(picks >= 0) & (picks < len(example.classes))]
        steps, cues = view[0][picks] + patient, view[1][picks]
        cues[:, 1] += cues[:, 0] * random.normal(scale=_POSITION_NOISE)
        pooled = (picks >= first) & (picks < stop)
        return steps, cues, example.classes[picks], self._progress[at][picks], pooled


def _spans(classes: NDArray[np.int64]) -> Iterator[tuple[int, int, int]]:
    """The class, first step and stop of each labelled run."""
    firsts = np.flatnonzero(np.diff(classes, prepend=UNLABELLED - 1)).tolist()
    for first, stop in zip(firsts, [*firsts[1:], len(classes)], strict=True):
        if classes[first] != UNLABELLED:
            yield int(classes[first]), first, stop
