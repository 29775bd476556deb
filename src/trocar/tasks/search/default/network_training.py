"""Fitting the default recipe's networks. They are small enough that a CPU is the quicker."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from trocar.papers.hybrid_contrastive.losses import supervised_contrastive
from trocar.tasks.search.default.inference import alone, in_context
from trocar.tasks.search.default.network import PARTS, Ensemble, StepNetwork
from trocar.tasks.search.default.sampling import Batch, Lesson, Windows
from trocar.timeline import UNLABELLED
from trocar.training import Workshop

_UPDATES_PER_ROOT_STEP, _MOST_UPDATES = 5, 1200
_LEARNING_RATE, _WEIGHT_DECAY = 3e-3, 0.05
_TEMPERATURE, _CONTRASTIVE_WEIGHT = 0.15, 0.3
_TEACHERS = 2
_GUESS_SMOOTHING = 7  # steps


def learn(
    lessons: Sequence[Lesson],
    workshop: Workshop,
    *,
    classes: int,
    members: int,
    updates: int,
    guess: bool,
) -> Ensemble:
    """With `guess`, a first ensemble labels the lessons that have no labels for the second."""
    taught = [lesson for lesson in lessons if (lesson.classes != UNLABELLED).any()]
    untaught = [lesson for lesson in lessons if (lesson.classes == UNLABELLED).all()]
    labelled_steps = sum(int((lesson.classes != UNLABELLED).sum()) for lesson in taught)
    updates = updates or min(
        round(_UPDATES_PER_ROOT_STEP * math.sqrt(labelled_steps)), _MOST_UPDATES
    )
    teachers = _TEACHERS if untaught and guess else 0

    def ensemble(numbers: range, windows: Windows) -> Ensemble:
        trained = []
        for number in numbers:
            chance = np.random.default_rng([workshop.seed, number])
            torch.manual_seed(int(chance.integers(2**31)))
            trained.append(network := StepNetwork(lessons[0].steps.shape[1], classes=classes))
            optimiser = torch.optim.AdamW(
                network.parameters(), weight_decay=_WEIGHT_DECAY, fused=True
            )
            for done in range(updates):
                total = (teachers + members) * updates
                workshop.progress("Training search", number * updates + done, total)
                ramp = min((done + 1) / (0.1 * updates), (updates - done) / (0.9 * updates), 1)
                optimiser.param_groups[0]["lr"] = _LEARNING_RATE * ramp
                optimiser.zero_grad()
                _loss(network, windows.batch(chance)).backward()
                optimiser.step()
        return Ensemble(trained).eval()

    if teachers:
        teacher = ensemble(range(teachers), Windows(taught))
        taught += [_guessed(teacher, lesson) for lesson in untaught]
    return ensemble(range(teachers, teachers + members), Windows(taught))


def _loss(network: StepNetwork, batch: Batch) -> Tensor:
    """Each step's class and part, and Kumar et al.'s eq. 12 on the windows' mean embeddings."""
    steps, cues, classes, progress, pooled, windows, window_classes, positives = map(
        torch.from_numpy, batch
    )
    embeddings, scores = network(steps, cues, windows + 1)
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


def _guessed(teacher: Ensemble, lesson: Lesson) -> Lesson:
    """The teacher sees an operation whole, so its guesses teach what a clip alone cannot show."""
    inputs = (in_context if lesson.whole else alone)(lesson.steps)
    with torch.no_grad():
        probabilities = teacher.probabilities(*map(torch.from_numpy, inputs))
    smooth = functional.avg_pool1d(probabilities.T, _GUESS_SMOOTHING, 1, _GUESS_SMOOTHING // 2)
    return Lesson(lesson.steps, smooth.argmax(0).numpy(), lesson.whole, guessed=True)
