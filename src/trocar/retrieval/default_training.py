"""Training the default search model: on the shared tuned encoder, small contrastive networks."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from statistics import median
from typing import Any

import numpy as np
import safetensors.numpy
import torch
from torch import Tensor
from torch.nn import functional

from trocar.encoder import Features
from trocar.encoder.export import to_onnx
from trocar.learning import Model, Operation, Workshop
from trocar.learning.epochs import require_positive
from trocar.learning.rate_notes import frame_gap_s, rate_notes, typical_span_s
from trocar.learning.settings import with_settings
from trocar.learning.tuning import tuned_encoder
from trocar.retrieval.default import GRAPH_FILE, PROJECTION_FILE, alone, in_context
from trocar.retrieval.default_network import PARTS, Ensemble, StepNetwork
from trocar.retrieval.default_windows import Batch, Lesson, Windows
from trocar.retrieval.losses import supervised_contrastive
from trocar.retrieval.projection import Projection
from trocar.retrieval.steps import at_steps
from trocar.timeline import UNLABELLED

_STEPS_IN_A_SPAN = 48
_UPDATES_PER_ROOT_STEP, _MOST_UPDATES = 7, 1500
_LEARNING_RATE, _WEIGHT_DECAY = 3e-3, 0.05
_TEMPERATURE, _CONTRASTIVE_WEIGHT = 0.15, 0.3
_TEACHERS = 2
_GUESS_SMOOTHING = 7  # steps
_WHOLE_SHARE = 1 / 3  # of a typical operation's length, from which a case counts as one


@dataclass(frozen=True)
class Settings:
    labels: bool = True  # off: only what can be learnt without them
    tune: bool = True  # off: the library's stock encoder
    guess: bool = True  # learn from unlabelled cases too, under the labels that a first model gives
    members: int = 4
    updates: int = 0  # of each member; 0 lets the amount of labelled footage decide
    look: float = 0.3  # the weight of appearance beside action


def train(operations: Sequence[Operation], workshop: Workshop, typed: Mapping[str, str]) -> Model:
    settings = with_settings(Settings(), typed)
    require_positive(settings, "members")
    operations = sorted(operations, key=lambda operation: operation.key)
    labelled = [operation for operation in operations if operation.phases and settings.labels]
    labels, notes, pace_s = [], [], 1 / workshop.rate_hz
    if labelled:
        gap_s = frame_gap_s(labelled, workshop.rate_hz)
        pace_s = gap_s * max(round(typical_span_s(labelled) / _STEPS_IN_A_SPAN / gap_s), 1)
        labels, notes = _labels(labelled, pace_s), rate_notes(labelled, workshop.rate_hz)
    supervised = len(labels) > 1
    tune = supervised and settings.tune
    encoder = tuned_encoder(operations, workshop).encoder if tune else workshop.stock

    def encoded() -> Iterator[Features]:  # one at a time: each holds a file open
        for done, operation in enumerate(operations):
            workshop.progress("Encoding frames", done, len(operations))
            yield operation.features(encoder)

    frame_count = sum(len(operation.times_s) for operation in operations)
    projection = Projection.principal(encoded(), frame_count=frame_count, seed=workshop.seed)
    projected = [projection.project(operation.features(encoder)) for operation in operations]
    files = {PROJECTION_FILE: safetensors.numpy.save(asdict(projection.with_look(projected)))}
    about: dict[str, Any] = {
        "labels": [],
        "estimate": None,
        "notes": notes,
        "settings": asdict(settings),
    }
    if not supervised:
        if settings.labels:
            notes.append("With fewer than two phases labelled, search learnt only how cases look.")
        return Model("search", "default", encoder, workshop.rate_hz, about, files)

    wholes_s = [operation.duration_s for operation in labelled if _is_whole(operation)]
    whole_s = _WHOLE_SHARE * median(wholes_s) if wholes_s else math.inf
    lessons = [
        Lesson(
            steps := at_steps(frames, op.times_s, duration_s=op.duration_s, step_s=pace_s),
            op.phases.sample(np.arange(len(steps)) * pace_s, labels=labels),
            whole=op.duration_s >= whole_s,
        )
        for op, frames in zip(operations, projected, strict=True)
    ]
    network = _learn(lessons, len(labels), settings, workshop)
    example = [torch.from_numpy(part) for part in alone(lessons[0].steps[[0, 0]])]
    files[GRAPH_FILE] = to_onnx(network, inputs=example, free_axes={0: [0], 1: [0]})
    about |= {"labels": labels, "pace_s": pace_s}
    about["whole_operation_s"] = whole_s if wholes_s else None
    return Model("search", "default", encoder, workshop.rate_hz, about, files)


def _labels(labelled: Sequence[Operation], pace_s: float) -> list[str]:
    """The labels that hold at one step or more."""
    return sorted(
        {
            span.label
            for operation in labelled
            for span in operation.phases
            if math.ceil(span.start_s / pace_s) * pace_s < span.end_s
        }
    )


def _is_whole(operation: Operation) -> bool:
    """Whether its mean says more of the patient than of one label."""
    seconds: defaultdict[str, float] = defaultdict(float)
    for span in operation.phases:
        seconds[span.label] += span.duration_s
    return max(seconds.values()) < 0.8 * operation.duration_s


def _learn(
    lessons: Sequence[Lesson], classes: int, settings: Settings, workshop: Workshop
) -> Ensemble:
    taught = [lesson for lesson in lessons if (lesson.classes != UNLABELLED).any()]
    untaught = [lesson for lesson in lessons if (lesson.classes == UNLABELLED).all()]
    labelled_steps = sum(int((lesson.classes != UNLABELLED).sum()) for lesson in taught)
    updates = settings.updates or min(
        round(_UPDATES_PER_ROOT_STEP * math.sqrt(labelled_steps)), _MOST_UPDATES
    )
    teachers = _TEACHERS if untaught and settings.guess and not workshop.quick else 0

    def ensemble(numbers: range, windows: Windows) -> Ensemble:
        members = []
        for number in numbers:
            chance = np.random.default_rng([workshop.seed, number])
            torch.manual_seed(int(chance.integers(2**31)))
            members.append(network := StepNetwork(lessons[0].steps.shape[1], classes=classes))
            optimiser = torch.optim.AdamW(
                network.parameters(), weight_decay=_WEIGHT_DECAY, fused=True
            )
            for done in range(updates):
                total = (teachers + settings.members) * updates
                workshop.progress("Training search", number * updates + done, total)
                ramp = min((done + 1) / (0.1 * updates), (updates - done) / (0.9 * updates), 1)
                optimiser.param_groups[0]["lr"] = _LEARNING_RATE * ramp
                optimiser.zero_grad()
                _loss(network, windows.batch(chance)).backward()  # type: ignore[no-untyped-call]
                optimiser.step()
        return Ensemble(members).eval()

    if teachers:
        teacher = ensemble(range(teachers), Windows(taught))
        taught += [_guessed(teacher, lesson) for lesson in untaught]
    return ensemble(range(teachers, teachers + settings.members), Windows(taught))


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
