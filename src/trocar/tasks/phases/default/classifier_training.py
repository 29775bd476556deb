"""Fitting the three classifiers for one mode, offline or online."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import TYPE_CHECKING

import numpy as np

from trocar.tasks.phases.default.classifiers import ClassifierInputs
from trocar.tasks.phases.default.decoder import STAGES
from trocar.tasks.phases.default.examples import Example, spliced
from trocar.tasks.phases.default.time_scales import TimeScales
from trocar.timeline import UNLABELLED
from trocar.training.arrays import Floats, Integers
from trocar.training.limits import ENOUGH_FRAMES

if TYPE_CHECKING:
    from trocar.tasks.phases.default.context_network import ContextNetwork

_RIDGE = 15.0  # the projection scales features to a variance of about 1
_TOOL_RIDGE = 0.1
_SHARPNESS = 7.0  # turns a regression on 0 and 1 into log odds
_RECORDINGS_AN_EXAMPLE, _CONTEXT_RECORDINGS = 12, 160  # real and spliced
_FRAMES_A_RECORDING = 400  # fewer where there are more recordings


@dataclass(frozen=True)
class Classifiers:
    """The fitted classifiers. `weights` also has the tool detector that the context uses."""

    scales: TimeScales
    weights: dict[str, Floats]
    network: "ContextNetwork | None"
    online: bool

    def classify(self, example: Example) -> Floats:
        inputs = ClassifierInputs(self.scales, self.weights["tools"], online=self.online)
        inputs.add(example.times_s, example.plain, context=self.network is not None)
        return inputs.classify(self.weights, self.network.scores if self.network else None)


def fit_classifiers(
    examples: Sequence[Example],
    *,
    scales: TimeScales,
    phases: int,
    online: bool,
    steps: int,
    seed: int,
) -> Classifiers:
    """Ridge regressions for the linear classifiers, then `steps` of the context network, if any."""
    stages = np.concatenate([example.stages for example in examples])
    sample = np.arange(len(stages))
    if len(sample) > ENOUGH_FRAMES:
        sample = np.sort(np.random.default_rng(seed).choice(sample, ENOUGH_FRAMES, replace=False))
    plain = _rows_at(sample, (example.plain for example in examples))
    tools = _rows_at(sample, (example.tools for example in examples))
    weights = {"tools": _ridge(plain, np.nan_to_num(tools), _tool_weights(tools), _TOOL_RIDGE)}

    def inputs_of(example: Example, *, context: bool) -> ClassifierInputs:
        inputs = ClassifierInputs(scales, weights["tools"], online=online)
        inputs.add(example.times_s, example.plain, context=context)
        return inputs

    centred = _rows_at(sample, (inputs_of(example, context=False).centred for example in examples))
    # Soft targets: a frame counts a little for the other stage of its phase.
    same_phase = np.kron(np.eye(phases), np.full((STAGES, STAGES), 1 / STAGES))
    targets = ((np.eye(phases * STAGES) + same_phase) / 2).astype(np.float32)[stages[sample]]
    sample_weights = _phase_weights(examples)[sample]
    for name, rows in {"plain": plain, "centred": centred}.items():
        weights[name] = _SHARPNESS * STAGES * _ridge(rows, targets, sample_weights, _RIDGE)
    if not steps:
        return Classifiers(scales, weights, None, online)

    # Imported late: PyTorch takes longer to start than all the rest takes to run.
    from trocar.tasks.phases.default.context_network import train_context

    random = np.random.default_rng(seed)
    count = max(len(examples), min(_RECORDINGS_AN_EXAMPLE * len(examples), _CONTEXT_RECORDINGS))
    each = _FRAMES_A_RECORDING * _CONTEXT_RECORDINGS // max(count, _CONTEXT_RECORDINGS)
    contexts, truth = [], []
    for example in islice(chain(examples, spliced(examples, random)), count):
        labelled = np.flatnonzero(example.stages != UNLABELLED)
        frames = random.permutation(labelled)[:each]
        contexts.append(inputs_of(example, context=True).context(frames))
        truth.append(example.stages[frames])
    appearance, rest = map(np.concatenate, zip(*contexts, strict=True))
    network = train_context(
        (appearance, rest), np.concatenate(truth), stages=phases * STAGES, steps=steps, seed=seed
    )
    return Classifiers(scales, weights, network, online)


def _rows_at(numbers: Integers, parts: Iterable[Floats]) -> Floats:
    """`np.concatenate(parts)[numbers]` for ascending numbers, without holding all the parts."""
    rows, first = [], 0
    for part in parts:
        start, stop = numbers.searchsorted((first, first + len(part)))
        rows.append(part[numbers[start:stop] - first])
        first += len(part)
    return np.concatenate(rows)


def _phase_weights(examples: Sequence[Example]) -> Floats:
    """Class-balanced weights. Within a phase, an operation counts by the root of its length."""
    shifted = [example.classes + 1 for example in examples]  # 0 is unlabelled
    sample_weights = np.concatenate([np.bincount(one)[one] ** -0.5 for one in shifted])
    classes = np.concatenate(shifted)
    return np.asarray(
        sample_weights / np.bincount(classes, sample_weights)[classes] * (classes > 0), np.float32
    )


def _tool_weights(tools: Floats) -> Floats:
    """Weights that favour frames with a rare tool, and are 0 where tools are not labelled."""
    rarity = np.nansum(tools, 0).clip(1) ** -0.5
    return np.asarray(np.nan_to_num((tools * rarity).sum(1) + len(tools) ** -0.5), np.float32)


def _ridge(rows: Floats, targets: Floats, sample_weights: Floats, penalty: float) -> Floats:
    """Ridge regression on the weighted mean error. Returns weights as `linear` takes them."""
    if not (targets.size and sample_weights.any()):  # no tool is labelled
        return np.zeros((rows.shape[1] + 1, targets.shape[1]), np.float32)
    shares = sample_weights / sample_weights.sum()
    centre, usual = shares @ rows, shares @ targets
    weighted = (rows - centre).T * shares
    covariance = weighted @ (rows - centre) + penalty * np.eye(len(centre))
    slopes = np.linalg.solve(covariance, weighted @ (targets - usual))
    return np.vstack([slopes, usual - centre @ slopes], dtype=np.float32)
