"""Training the default search model: on the shared tuned encoder, small contrastive networks."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from statistics import median
from typing import Any

import numpy as np
import safetensors.numpy
import torch

from trocar.encoder import Encoder
from trocar.encoder.export import to_onnx
from trocar.errors import UsageError
from trocar.index.steps import at_steps
from trocar.tasks.search.default.inference import GRAPH_FILE, PROJECTION_FILE, alone
from trocar.tasks.search.default.network_training import learn
from trocar.tasks.search.default.projection import Projection
from trocar.tasks.search.default.sampling import Lesson
from trocar.tasks.search.evaluation import score_model
from trocar.training import Model, Operation, Workshop
from trocar.training.limits import require_within_limits
from trocar.training.rate_notes import frame_gap_s, rate_notes, typical_span_s
from trocar.training.settings import require_positive
from trocar.training.tuning import tried_with, tuned_encoder

_STEPS_IN_A_SPAN = 48
_WHOLE_SHARE = 1 / 3  # of a typical operation's length, from which a case counts as one


@dataclass(frozen=True)
class Settings:
    labels: bool = True  # off: only what can be learnt without them
    tune: bool = True  # off: the library's stock encoder
    guess: bool = True  # learn from unlabelled cases too, under the labels that a first model gives
    members: int = 4
    updates: int = 0  # of each member; 0 lets the amount of labelled footage decide
    look: float = 0.7  # the weight of appearance beside action

    def __post_init__(self) -> None:
        require_positive(self, "members")


DEFAULTS = Settings()


def train(operations: Sequence[Operation], workshop: Workshop, settings: Settings) -> Model:
    operations = sorted(operations, key=lambda operation: operation.key)
    if not settings.labels:
        operations = [replace(operation, tracks={}) for operation in operations]
    labelled = [operation for operation in operations if operation.phases]
    require_within_limits(labelled)
    tune = labelled and settings.tune
    encoder = tuned_encoder(operations, workshop).encoder if tune else workshop.stock
    model = _fit(operations, encoder, settings, workshop)

    notes = rate_notes(labelled, workshop.rate_hz) if labelled else []
    if settings.labels and not model.about["labels"]:
        notes.append("With fewer than two phases labelled, search learnt only how cases look.")
    estimate = _estimate(labelled, settings, workshop) if tune and not workshop.quick else None
    return replace(model, about={**model.about, "estimate": estimate, "notes": notes})


def _estimate(
    labelled: Sequence[Operation], settings: Settings, workshop: Workshop
) -> dict[str, float] | None:
    """From a smaller model, on an encoder that the phase model's training has left and that has
    not seen two operations or more. Tuning one for the purpose would double the time."""
    for tuned in sorted(workshop.tuned.values(), key=lambda tuned: -len(tuned.seen)):
        tried = tried_with(tuned, labelled, workshop)
        seen = [operation for operation in tried if operation.key in tuned.seen]
        unseen = [operation for operation in tried if operation.key not in tuned.seen]
        if seen and len(unseen) > 1:
            trial = _fit(seen, tuned.encoder, replace(settings, members=1), workshop)
            with suppress(UsageError):  # they may have no label in common
                scores = score_model(trial, unseen)["moments"]
                return {
                    "mAP": round(scores.map, 1),
                    "precision@10": round(scores.precision_at[10], 1),
                    "operations": len(unseen),
                }
    return None


def _fit(
    operations: Sequence[Operation], encoder: Encoder, settings: Settings, workshop: Workshop
) -> Model:
    features = workshop.encoded("Encoding frames", operations, encoder)
    projection = Projection.principal(features, seed=workshop.seed)
    projected = [projection.project(own) for own in features]
    files = {PROJECTION_FILE: safetensors.numpy.save(asdict(projection.with_look(projected)))}
    about: dict[str, Any] = {"labels": [], "settings": asdict(settings)}
    labelled = [operation for operation in operations if operation.phases]
    pace_s = _pace_s(labelled, workshop.rate_hz) if labelled else 0.0
    if len(labels := _labels(labelled, pace_s)) < 2:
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
    network = learn(
        lessons,
        workshop,
        classes=len(labels),
        members=settings.members,
        updates=settings.updates,
        guess=settings.guess and not workshop.quick,
    )
    example = [torch.from_numpy(part) for part in alone(lessons[0].steps[[0, 0]])]
    files[GRAPH_FILE] = to_onnx(network, inputs=example, free_axes={0: [0], 1: [0]})
    about |= {"labels": labels, "pace_s": pace_s}
    about["whole_operation_s"] = whole_s if wholes_s else None
    return Model("search", "default", encoder, workshop.rate_hz, about, files)


def _pace_s(labelled: Sequence[Operation], rate_hz: float) -> float:
    """The time between the network's steps: a whole number of frames."""
    gap_s = frame_gap_s(labelled, rate_hz)
    return gap_s * max(round(typical_span_s(labelled) / _STEPS_IN_A_SPAN / gap_s), 1)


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
