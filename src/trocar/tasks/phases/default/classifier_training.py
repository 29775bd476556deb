"""Fitting the readers of one mode, offline or online, to some lessons."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from trocar.tasks.phases.default.classifiers import Reading, Scales
from trocar.tasks.phases.default.context_network import ContextNetwork, train_context
from trocar.tasks.phases.default.decoder import STAGES
from trocar.tasks.phases.default.examples import Lesson, spliced
from trocar.timeline import UNLABELLED
from trocar.training.limits import ENOUGH_FRAMES
from trocar.training.pca import Floats

_RIDGE = 2.0  # against a frame's variance, which the projection makes about 1 a direction
_TOOL_RIDGE = 0.1
_SHARPNESS = 8.0  # turns a regression on 0 and 1 into log odds
_RECORDINGS_A_LESSON, _CONTEXT_RECORDINGS = 12, 160  # real and spliced
_FRAMES_A_RECORDING = 400  # and fewer of more recordings


@dataclass(frozen=True)
class Readers:
    scales: Scales
    weights: dict[str, Floats]
    network: ContextNetwork | None
    online: bool

    def evidence(self, lesson: Lesson) -> Floats:
        reading = _read(lesson, self.scales, self.weights["tools"], online=self.online)
        return reading.evidence(self.weights, self.network.scores if self.network else None)


def fit_readers(
    lessons: Sequence[Lesson], *, scales: Scales, phases: int, online: bool, steps: int, seed: int
) -> Readers:
    """With no `steps`, there is no context network."""
    stages = np.concatenate([lesson.stages for lesson in lessons])
    sample = np.arange(len(stages))
    if len(sample) > ENOUGH_FRAMES:
        sample = np.sort(np.random.default_rng(seed).choice(sample, ENOUGH_FRAMES, replace=False))
    plain = _rows_at(sample, (lesson.plain for lesson in lessons))
    tools = _rows_at(sample, (lesson.tools for lesson in lessons))
    weights = {"tools": _ridge(plain, np.nan_to_num(tools), _tool_shares(tools), _TOOL_RIDGE)}
    readings = (_read(lesson, scales, weights["tools"], online=online) for lesson in lessons)
    centred = _rows_at(sample, (reading.centred for reading in readings))
    same_phase = np.kron(np.eye(phases), np.full((STAGES, STAGES), 1 / STAGES))
    targets = ((np.eye(phases * STAGES) + same_phase) / 2).astype(np.float32)[stages[sample]]
    shares = _phase_shares(lessons)[sample]
    for name, rows in {"plain": plain, "centred": centred}.items():
        weights[name] = _SHARPNESS * STAGES * _ridge(rows, targets, shares, _RIDGE)
    if not steps:
        return Readers(scales, weights, None, online)

    random = np.random.default_rng(seed)
    count = max(len(lessons), min(_RECORDINGS_A_LESSON * len(lessons), _CONTEXT_RECORDINGS))
    each = _FRAMES_A_RECORDING * _CONTEXT_RECORDINGS // max(count, _CONTEXT_RECORDINGS)
    inputs, answers = [], []
    for lesson in islice(chain(lessons, spliced(lessons, random)), count):
        labelled = np.flatnonzero(lesson.stages != UNLABELLED)
        frames = random.permutation(labelled)[:each]
        inputs.append(_read(lesson, scales, weights["tools"], online=online).context(frames))
        answers.append(lesson.stages[frames])
    appearance, rest = map(np.concatenate, zip(*inputs, strict=True))
    network = train_context(
        (appearance, rest), np.concatenate(answers), stages=phases * STAGES, steps=steps, seed=seed
    )
    return Readers(scales, weights, network, online)


def _rows_at(numbers: NDArray[np.int64], parts: Iterable[Floats]) -> Floats:
    """Some rows, numbered in ascending order straight through parts that are never all joined."""
    rows, first = [], 0
    for part in parts:
        start, stop = numbers.searchsorted((first, first + len(part)))
        rows.append(part[numbers[start:stop] - first])
        first += len(part)
    return np.concatenate(rows)


def _read(lesson: Lesson, scales: Scales, tool_weights: Floats, *, online: bool) -> Reading:
    reading = Reading(scales, tool_weights, online=online)
    reading.add(lesson.times_s, lesson.plain)
    return reading


def _phase_shares(lessons: Sequence[Lesson]) -> Floats:
    """Every phase counts alike, and one long example of it does not drown the others."""
    shifted = [lesson.classes + 1 for lesson in lessons]  # 0 is unlabelled
    shares = np.concatenate([np.bincount(one)[one] ** -0.5 for one in shifted])
    classes = np.concatenate(shifted)
    return np.asarray(shares / np.bincount(classes, shares)[classes] * (classes > 0), np.float32)


def _tool_shares(tools: Floats) -> Floats:
    """Frames that show a rare tool count for more."""
    rarity = np.nansum(tools, 0).clip(1) ** -0.5
    return np.asarray(np.nan_to_num((tools * rarity).sum(1) + len(tools) ** -0.5), np.float32)


def _ridge(rows: Floats, targets: Floats, shares: Floats, penalty: float) -> Floats:
    """Weights as `linear` takes them."""
    shares = shares / (shares.sum() or 1)
    centre, usual = shares @ rows, shares @ targets
    rows = rows - centre
    weighted = (rows * shares[:, None]).T
    slopes = np.linalg.solve(weighted @ rows + penalty * np.eye(len(centre)), weighted @ targets)
    return np.vstack([slopes, usual - centre @ slopes]).astype(np.float32)
