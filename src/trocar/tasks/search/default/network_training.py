"""Training the default recipe's ensemble, on the CPU, where networks so small are quickest."""

import math
from collections.abc import Sequence
from itertools import repeat

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from trocar.cores import core_count
from trocar.papers.hybrid_contrastive.losses import supervised_contrastive
from trocar.tasks.search.default.inference import alone, in_context
from trocar.tasks.search.default.network import PARTS, Ensemble, StepNetwork
from trocar.tasks.search.default.sampling import Batch, Example, WindowSampler
from trocar.timeline import UNLABELLED
from trocar.training import Run
from trocar.training.quick_passes import single_threaded_workers

_UPDATES_PER_ROOT_STEP, _MOST_UPDATES = 5, 1200
_LEARNING_RATE, _WEIGHT_DECAY = 3e-3, 0.05
_TEMPERATURE, _CONTRASTIVE_WEIGHT = 0.15, 0.3
_UPDATES_A_REPORT = 20
_TEACHERS = 2
_PSEUDO_LABEL_SMOOTHING = 7  # steps


def train_ensemble(
    examples: Sequence[Example],
    run: Run,
    *,
    classes: int,
    members: int,
    updates: int,
    self_train: bool,
) -> Ensemble:
    """With `self_train`, a teacher ensemble first pseudo-labels the examples with no labels."""
    labelled = [example for example in examples if (example.classes != UNLABELLED).any()]
    unlabelled = [example for example in examples if (example.classes == UNLABELLED).all()]
    labelled_steps = sum(int((example.classes != UNLABELLED).sum()) for example in labelled)
    updates = updates or min(
        round(_UPDATES_PER_ROOT_STEP * math.sqrt(labelled_steps)), _MOST_UPDATES
    )
    teachers = _TEACHERS if unlabelled and self_train else 0
    rates = _rates(updates)

    def ensemble(numbers: range, windows: WindowSampler) -> Ensemble:
        inputs, total = examples[0].steps.shape[1], (teachers + members) * updates
        learners = [_Learner(inputs, classes, windows, [run.seed, number]) for number in numbers]
        with single_threaded_workers(core_count()) as workers:
            for done in range(0, updates, _UPDATES_A_REPORT):
                run.progress("Training search", numbers[0] * updates + done * len(numbers), total)
                next_rates = rates[done : done + _UPDATES_A_REPORT]
                list(workers.map(_Learner.learn, learners, repeat(next_rates)))
        return Ensemble([learner.network for learner in learners]).eval()

    if teachers:
        teacher = ensemble(range(teachers), WindowSampler(labelled))
        labelled += [_pseudo_labelled(teacher, example) for example in unlabelled]
    return ensemble(range(teachers, teachers + members), WindowSampler(labelled))


def _rates(updates: int) -> list[float]:
    """Each update's learning rate: a linear warm-up, then a linear decay."""
    return [
        _LEARNING_RATE * min((done + 1) / (0.1 * updates), (updates - done) / (0.9 * updates), 1)
        for done in range(updates)
    ]


class _Learner:
    """One member in training. It shares no randomness, so the order of threads changes nothing."""

    def __init__(self, inputs: int, classes: int, windows: WindowSampler, seed: list[int]) -> None:
        self._windows, self._random = windows, np.random.default_rng(seed)
        torch.manual_seed(int(self._random.integers(2**31)))
        self.network = StepNetwork(inputs, classes=classes)
        self._dropout = torch.Generator().set_state(torch.get_rng_state())
        self._optimiser = torch.optim.AdamW(
            self.network.parameters(), weight_decay=_WEIGHT_DECAY, fused=True
        )

    def learn(self, rates: Sequence[float]) -> None:
        """One update for each learning rate."""
        for rate in rates:
            self._optimiser.param_groups[0]["lr"] = rate
            self._optimiser.zero_grad()
            _loss(self.network, self._windows.batch(self._random), self._dropout).backward()
            self._optimiser.step()


def _loss(network: StepNetwork, batch: Batch, dropout: torch.Generator) -> Tensor:
    """Cross-entropy on each step's class and part, plus Kumar et al.'s eq. 12 on window means."""
    steps, cues, classes, progress, pooled, windows, window_classes, positives = map(
        torch.from_numpy, batch
    )
    embeddings, scores = network(steps, cues, windows + 1, dropout)
    known = classes != UNLABELLED
    parts = (-2 * (progress[known, None] * PARTS - 0.5 - torch.arange(PARTS)) ** 2).softmax(1)
    wanted = (
        functional.one_hot(classes[known], scores.shape[1] // PARTS)[..., None] * parts[:, None]
    )
    by_step = functional.cross_entropy(scores[known], wanted.flatten(1), label_smoothing=0.1)
    sums = ((windows == torch.arange(len(window_classes))[:, None]) & pooled).float() @ embeddings
    return by_step + _CONTRASTIVE_WEIGHT * supervised_contrastive(
        sums, window_classes, temperature=_TEMPERATURE, positives=positives
    )


def _pseudo_labelled(teacher: Ensemble, example: Example) -> Example:
    """An example with the teacher's smoothed predictions, made in context, as its classes."""
    inputs = (in_context if example.whole else alone)(example.steps)
    with torch.no_grad():
        probabilities = teacher.probabilities(*map(torch.from_numpy, inputs))
    smooth = functional.avg_pool1d(
        probabilities.T, _PSEUDO_LABEL_SMOOTHING, 1, _PSEUDO_LABEL_SMOOTHING // 2
    )
    return Example(example.steps, smooth.argmax(0).numpy(), example.whole, pseudo_labelled=True)
