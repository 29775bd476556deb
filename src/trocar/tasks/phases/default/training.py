"""Training the default phase model: rehearse on held-out operations, then learn from them all."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import safetensors.numpy

from trocar.encoder import Encoder
from trocar.metrics import score_phases
from trocar.tasks.phases.default.classifier_training import Readers, fit_readers
from trocar.tasks.phases.default.classifiers import Scales
from trocar.tasks.phases.default.decoder import Order
from trocar.tasks.phases.default.examples import Lesson
from trocar.tasks.phases.default.model_selection import Choice, Trial, choose, guess
from trocar.tasks.phases.default.projection import fit_projection, project
from trocar.tasks.phases.recipe import Fitted
from trocar.tasks.phases.task import starts_between
from trocar.timeline import Timeline
from trocar.training import Operation, Tuned, Workshop
from trocar.training.limits import require_within_limits
from trocar.training.pca import Floats
from trocar.training.settings import with_settings
from trocar.training.targets import tool_names
from trocar.training.tuning import held_out_encoders, tried_with, tuned_encoder

_MODES = ("offline", "online")
_FEWEST_FOR_ESTIMATE = 3
_REHEARSALS = 5  # at most, and each holds out about this share of the operations
_CONTEXT_STEPS_A_SPAN = 8  # longer, and it would learn a few spans by heart
_CONTEXT_STEPS = (200, 1500)


@dataclass(frozen=True)
class Settings:
    """Where one is not given, the labels decide."""

    tuning_steps: int | None = None  # 0 keeps the encoder as published
    context_steps: int | None = None  # 0 does without the context network


def fit(
    operations: Sequence[Operation],
    workshop: Workshop,
    *,
    labels: Sequence[str],
    settings: Mapping[str, str],
) -> Fitted:
    chosen = with_settings(Settings(), settings)
    require_within_limits(operations)
    encoder = tuned_encoder(operations, workshop, steps=chosen.tuning_steps).encoder
    apart = held_out_encoders(operations, workshop, steps=chosen.tuning_steps)
    course = _Course(operations, labels, workshop, chosen.context_steps)

    tested, trials = course.rehearse(apart)
    order = Order.counted((operation.phases for operation in operations), labels=labels)
    projection, lessons = course.lessons(encoder, operations)
    files = {
        "projection.safetensors": safetensors.numpy.save(projection),
        "order.safetensors": safetensors.numpy.save(asdict(order)),
    }
    choices = {}
    for done, mode in enumerate(_MODES):
        workshop.progress("Learning the phases", done, len(_MODES))
        choices[mode] = choice = (
            choose(
                trials[mode],
                period_s=course.scales.period_s,
                online=mode == "online",
                context=course.steps > 0,
            )
            if len(tested) > 1
            else guess(order, course.scales)
        )
        readers = course.readers(list(lessons.values()), mode, context=choice.trust.readers[-1] > 0)
        weights = readers.weights | {"calibration": choice.calibration}
        files[f"{mode}.safetensors"] = safetensors.numpy.save(weights)
        if readers.network:
            files[f"{mode}.onnx"] = readers.network.exported()
    about = {
        "settings": asdict(chosen),
        "scales": asdict(course.scales),
        "trust": {mode: asdict(choice.trust) for mode, choice in choices.items()},
    }
    return Fitted(encoder, files, about | _estimate(tested, choices, labels))


class _Course:
    """The labelled operations, and what every fit to some of them has in common."""

    def __init__(
        self,
        operations: Sequence[Operation],
        labels: Sequence[str],
        workshop: Workshop,
        steps: int | None,
    ) -> None:
        self._operations, self._labels, self._workshop = operations, labels, workshop
        self._tools = tool_names(operations)
        spans_s = [span.duration_s for op in operations for span in op.phases.joined()]
        usual = int(np.clip(_CONTEXT_STEPS_A_SPAN * len(spans_s), *_CONTEXT_STEPS))
        self.steps = usual if steps is None else steps
        self.scales = Scales(
            period_s=float(np.median([op.duration_s / len(op.times_s) for op in operations])),
            span_s=float(np.median(spans_s)),
            operation_s=float(np.median([op.duration_s for op in operations])),
        )
        self._lessons: dict[object, tuple[dict[str, Floats], dict[Operation, Lesson]]] = {}

    def lessons(
        self, encoder: Encoder, operations: Sequence[Operation]
    ) -> tuple[dict[str, Floats], dict[Operation, Lesson]]:
        if (key := (encoder.id, *operations)) not in self._lessons:
            stage = f"Encoding, pass {len(self._lessons) + 1}"
            features = self._workshop.encoded(stage, operations, encoder)
            projection = fit_projection(features)
            lessons = {
                op: Lesson.of(op, project(own, projection), labels=self._labels, tools=self._tools)
                for op, own in zip(operations, features, strict=True)
            }
            self._lessons[key] = projection, lessons
        return self._lessons[key]

    def readers(self, lessons: Sequence[Lesson], mode: str, *, context: bool) -> Readers:
        return fit_readers(
            lessons,
            scales=self.scales,
            phases=len(self._labels),
            online=mode == "online",
            steps=self.steps * context,
            seed=self._workshop.seed,
        )

    def rehearse(self, encoders: Sequence[Tuned]) -> tuple[list[Operation], dict[str, list[Trial]]]:
        """The operations that some encoder has not seen, and how each looks in both modes."""
        folds = list(self._folds(encoders))
        trials: dict[str, list[Trial]] = {mode: [] for mode in _MODES}
        for done, (lessons, held) in enumerate(folds):
            self._workshop.progress("Trying held-out operations", done, len(folds))
            taught = [operation for operation in lessons if operation not in held]
            order = Order.counted((operation.phases for operation in taught), labels=self._labels)
            for mode in _MODES:
                readers = self.readers([lessons[op] for op in taught], mode, context=True)
                trials[mode] += [
                    Trial(op.times_s, lessons[op].classes, readers.evidence(lessons[op]), order)
                    for op in held
                ]
        return [operation for _, held in folds for operation in held], trials

    def _folds(
        self, encoders: Sequence[Tuned]
    ) -> Iterator[tuple[dict[Operation, Lesson], list[Operation]]]:
        """Lessons from one encoder, and those of them to hold out. None is held out twice."""
        tested: set[Operation] = set()
        for tuned in encoders:
            tried = tried_with(tuned, self._operations, self._workshop)
            unseen = [op for op in tried if op.key not in tuned.seen and op not in tested]
            if unseen and len(tried) > 1:
                tested.update(unseen)
                lessons = self.lessons(tuned.encoder, tried)[1]
                count = min(max(round(_REHEARSALS * len(unseen) / len(tried)), 1), len(unseen))
                yield from ((lessons, unseen[first::count]) for first in range(count))


def _estimate(
    tested: Sequence[Operation], choices: Mapping[str, Choice], labels: Sequence[str]
) -> dict[str, Any]:
    if len(tested) < _FEWEST_FOR_ESTIMATE:
        unsure = "" if len(tested) > 1 else ", and the confidences are not calibrated"
        note = (
            f"An estimate of accuracy needs {_FEWEST_FOR_ESTIMATE} labelled operations to hold "
            f"out, so there is none{unsure}."
        )
        return {"notes": [note]}
    estimate: dict[str, float] = {}
    for mode, choice in choices.items():
        predicted = [
            Timeline.from_samples(
                starts_between(op.times_s) if mode == "offline" else op.times_s,
                classes,
                labels=labels,
                end_s=op.duration_s,
            )
            for op, classes in zip(tested, choice.predictions, strict=True)
        ]
        scores = score_phases([operation.phases for operation in tested], predicted)
        prefix = "" if mode == "offline" else "online "
        estimate[f"{prefix}accuracy"] = round(scores.accuracy, 1)
        estimate[f"{prefix}jaccard"] = round(scores.jaccard, 1)
    return {"estimate": estimate | {"operations": len(tested)}}
