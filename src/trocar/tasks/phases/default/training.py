"""Training the default phase model: cross-validate, select hyperparameters, then fit on all."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import compress

import numpy as np
import safetensors.numpy

from trocar.encoder import Encoder
from trocar.tasks.phases.default.classifier_training import Classifiers, fit_classifiers
from trocar.tasks.phases.default.decoder import TransitionCounts
from trocar.tasks.phases.default.estimate import are_whole, weighted_scores
from trocar.tasks.phases.default.examples import Example
from trocar.tasks.phases.default.inference import (
    COUNTS_FILE,
    PROJECTION_FILE,
    DefaultMetadata,
    FusionByMode,
    Settings,
)
from trocar.tasks.phases.default.model_selection import (
    HeldOut,
    Selection,
    default_selection,
    select,
)
from trocar.tasks.phases.default.projection import fit_projection, project
from trocar.tasks.phases.default.time_scales import TimeScales
from trocar.tasks.phases.remaining import inference as remaining
from trocar.tasks.phases.remaining.training import Course, fit_estimator
from trocar.timeline import Timeline
from trocar.training import Arrays, Model, Operation, Run, TunedEncoders
from trocar.training.arrays import starts_between
from trocar.training.targets import labels_to_learn, labels_with_frames, rate_notes, tool_names
from trocar.training.thinning import frames_a_pace, thinned

Examples = dict[Operation, Example]

_MODES = ("offline", "online")
_FEWEST_FOR_ESTIMATE = 3
_FOLDS = 5  # at most; a fold holds out about a fifth of the operations
_CONTEXT_STEPS_A_SPAN = 8  # with more, the context network overfits a few spans
_CONTEXT_STEPS = (200, 1500)
_FEWEST_CONTEXT_SPANS = 60  # with fewer and no tool labels, it gains nothing
_DRIFT_SPANS = 0.75


def train(
    operations: Sequence[Operation], settings: Settings, encoders: TunedEncoders, run: Run
) -> Model:
    labels, operations = labels_to_learn(operations), list(filter(labels_with_frames, operations))
    fitter = _Fitter(operations, labels, settings, run)
    tested, held_out = fitter.cross_validate(encoders)
    # Clips and stray corrections are learnt from, but say little of how an operation will score.
    whole = {op.key for op in compress(operations, are_whole([op.phases for op in operations]))}
    if sum(counted := [operation.key in whole for operation in tested]) > 1:
        tested = list(compress(tested, counted))
        held_out = {mode: list(compress(each, counted)) for mode, each in held_out.items()}
    projection, examples = fitter.examples(encoders.final.encoder, operations)
    files = {
        PROJECTION_FILE: safetensors.numpy.save(projection),
        COUNTS_FILE: safetensors.numpy.save(asdict(fitter.counts(operations))),
    }
    selections = {}
    for done, mode in enumerate(_MODES):
        run.progress("Learning the phases", done, len(_MODES))
        online, context = mode == "online", fitter.context_steps > 0
        selections[mode] = selection = (
            select(held_out[mode], scales=fitter.scales, online=online, context=context)
            if len(tested) > 1
            else default_selection(online=online)
        )
        context = selection.weights.classifiers[-1] > 0
        classifiers = fitter.classifiers(list(examples.values()), mode, context=context)
        weights = classifiers.weights | {"calibration": selection.calibration}
        files[f"{mode}.safetensors"] = safetensors.numpy.save(weights)
        if classifiers.network:
            files[f"{mode}.onnx"] = classifiers.network.exported()

    timelines = _timelines(tested, selections["online"], labels, mode="online")
    recognised = {op.key: timeline for op, timeline in timelines.items()}
    courses = [Course(op.phases, op.duration_s, recognised.get(op.key)) for op in operations]
    files[remaining.FILE] = remaining.pack(fit_estimator(courses, labels))

    notes = rate_notes(operations, run.rate_hz)
    are_all_whole = whole.issuperset(operation.key for operation in tested)
    if not (estimate := _estimate(tested, selections, labels) if are_all_whole else None):
        uncalibrated = "" if len(tested) > 1 else ", and the confidences are not calibrated"
        notes.append(
            f"An estimate of accuracy needs {_FEWEST_FOR_ESTIMATE} labelled operations to hold "
            f"out, so there is none{uncalibrated}."
        )
    metadata = DefaultMetadata(
        labels=labels,
        estimate=estimate,
        notes=notes,
        settings=settings,
        scales=fitter.scales,
        fusion=FusionByMode(*(selections[mode].weights for mode in _MODES)),
    )
    return Model.of("phases", "default", encoders.final.encoder, run.rate_hz, metadata, files)


class _Fitter:
    """Fits classifiers to subsets of the labelled operations, with the same labels and scales."""

    def __init__(
        self, operations: Sequence[Operation], labels: Sequence[str], settings: Settings, run: Run
    ) -> None:
        self._operations, self._labels, self._run = operations, labels, run
        self._tools = tool_names(operations)
        spans_s = [span.duration_s for op in operations for span in op.phases.joined()]
        usual = int(np.clip(_CONTEXT_STEPS_A_SPAN * len(spans_s), *_CONTEXT_STEPS))
        if len(spans_s) < _FEWEST_CONTEXT_SPANS and not self._tools:
            usual = 0
        self.context_steps = usual if settings.context_steps is None else settings.context_steps
        period_s = float(np.median([op.duration_s / len(op.times_s) for op in operations]))
        span_s = float(np.median(spans_s))
        self.scales = TimeScales(
            period_s=period_s,
            span_s=span_s,
            operation_s=float(np.median([op.duration_s for op in operations])),
            pace_s=period_s * round(frames_a_pace(operations)),
            drift_s=_DRIFT_SPANS * span_s,
        )
        self._cache: dict[object, tuple[Arrays, Examples]] = {}

    def counts(self, operations: Sequence[Operation]) -> TransitionCounts:
        return TransitionCounts.counted((op.phases for op in operations), labels=self._labels)

    def examples(
        self, encoder: Encoder, operations: Sequence[Operation]
    ) -> tuple[Arrays, Examples]:
        """A projection of this encoder's features, and the operations projected by it."""
        if (key := (encoder.id, *operations)) not in self._cache:
            stage = f"Encoding, pass {len(self._cache) + 1}"
            features = self._run.encoded(stage, operations, encoder)
            projection = fit_projection(features)
            examples = {
                op: Example.of(op, project(own, projection), labels=self._labels, tools=self._tools)
                for op, own in zip(operations, features, strict=True)
            }
            self._cache[key] = projection, examples
        return self._cache[key]

    def classifiers(self, examples: Sequence[Example], mode: str, *, context: bool) -> Classifiers:
        return fit_classifiers(
            examples,
            scales=self.scales,
            phases=len(self._labels),
            online=mode == "online",
            steps=self.context_steps * context,
            seed=self._run.seed,
        )

    def cross_validate(
        self, encoders: TunedEncoders
    ) -> tuple[list[Operation], dict[str, list[HeldOut]]]:
        """The operations that could be held out and, by mode, the classifiers' outputs on them."""
        folds = list(self._folds(encoders))
        held_out: dict[str, list[HeldOut]] = {mode: [] for mode in _MODES}
        for done, (examples, test) in enumerate(folds):
            self._run.progress("Trying held-out operations", done, len(folds))
            others = [operation for operation in examples if operation not in test]
            counts = self.counts(others)
            for mode in _MODES:
                fitted = self.classifiers([examples[op] for op in others], mode, context=True)
                held_out[mode] += [
                    HeldOut(one.times_s, one.plain, one.classes, fitted.classify(one), counts)
                    for one in map(examples.__getitem__, test)
                ]
        return [operation for _, test in folds for operation in test], held_out

    def _folds(self, encoders: TunedEncoders) -> Iterator[tuple[Examples, list[Operation]]]:
        """Each fold's examples and test operations, which its encoder was not tuned on."""
        fewer = thinned(self._operations)
        tested: set[Operation] = set()
        for tuned, chosen in encoders.validation_sets(self._operations):
            sample = [fewer[operation] for operation in chosen]
            unseen = [op for op in sample if op.key not in tuned.seen and op not in tested]
            if unseen and len(sample) > 1:
                tested.update(unseen)
                examples = self.examples(tuned.encoder, sample)[1]
                count = min(max(round(_FOLDS * len(unseen) / len(sample)), 1), len(unseen))
                yield from ((examples, unseen[first::count]) for first in range(count))


def _timelines(
    tested: Sequence[Operation], selection: Selection, labels: Sequence[str], *, mode: str
) -> dict[Operation, Timeline]:
    """The cross-validated predictions. A lone held-out operation has none."""
    return {
        op: Timeline.from_samples(
            starts_between(op.times_s) if mode == "offline" else op.times_s,
            classes,
            labels=labels,
            end_s=op.duration_s,
        )
        for op, classes in zip(tested, selection.predictions, strict=False)
    }


def _estimate(
    tested: Sequence[Operation], selections: Mapping[str, Selection], labels: Sequence[str]
) -> dict[str, float] | None:
    """The scores of the cross-validated predictions."""
    if len(tested) < _FEWEST_FOR_ESTIMATE:
        return None
    estimate: dict[str, float] = {}
    for mode, selection in selections.items():
        predicted = list(_timelines(tested, selection, labels, mode=mode).values())
        scores = weighted_scores([operation.phases for operation in tested], predicted)
        prefix = "" if mode == "offline" else "online "
        estimate |= {f"{prefix}{name}": score for name, score in scores.items()}
    return estimate | {"operations": len(tested)}
