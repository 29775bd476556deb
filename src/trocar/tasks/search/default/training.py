"""Training the default search model on the shared tuned encoder."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from statistics import median

import numpy as np
import safetensors.numpy
import torch

from trocar.encoder import Encoder
from trocar.encoder.export import to_onnx
from trocar.errors import UsageError
from trocar.index.steps import at_steps
from trocar.tasks.search.default.inference import (
    GRAPH_FILE,
    PROJECTION_FILE,
    DefaultDescriber,
    DefaultMetadata,
    Settings,
    alone,
)
from trocar.tasks.search.default.network_training import train_ensemble
from trocar.tasks.search.default.projection import Projection
from trocar.tasks.search.default.sampling import Example
from trocar.tasks.search.scoring import score_describer
from trocar.training import Model, Operation, Run, TunedEncoders
from trocar.training.limits import require_within_limits
from trocar.training.targets import frame_gap_s, labelled_by_key, rate_notes, typical_span_s
from trocar.training.thinning import thinned

_STEPS_IN_A_SPAN = 48
_WHOLE_SHARE = 1 / 3  # a case shorter than this share of the median operation is a clip


def train(
    operations: Sequence[Operation], settings: Settings, encoders: TunedEncoders, run: Run
) -> Model:
    encoder = _encoder(operations, settings, encoders, run)
    estimate = None if encoder is run.stock else _estimate(operations, settings, encoders, run)
    return _fit(operations, encoder, settings, run, self_train=settings.guess, estimate=estimate)


def refit(
    operations: Sequence[Operation], settings: Settings, encoders: TunedEncoders, run: Run
) -> Model:
    """`train` without its two slow parts: self-training and the estimate."""
    return _fit(operations, _encoder(operations, settings, encoders, run), settings, run)


def _encoder(
    operations: Sequence[Operation], settings: Settings, encoders: TunedEncoders, run: Run
) -> Encoder:
    labelled = [operation for operation in operations if operation.phases and settings.labels]
    require_within_limits(labelled)
    return encoders.final.encoder if labelled and settings.tune else run.stock


def _estimate(
    operations: Sequence[Operation], settings: Settings, encoders: TunedEncoders, run: Run
) -> dict[str, float] | None:
    """The scores of a one-member model, on operations held out of it and of its encoder.

    It uses an encoder that phase training left, if any: tuning one here would double the time.
    """
    if not (labelled := labelled_by_key(operations)):
        return None
    fewer, sets = thinned(labelled), encoders.validation_sets(labelled)
    for tuned, sample in sorted(sets, key=lambda pair: -len(pair[0].seen)):
        seen = [fewer[operation] for operation in sample if operation.key in tuned.seen]
        unseen = [fewer[operation] for operation in sample if operation.key not in tuned.seen]
        if seen and len(unseen) > 1:
            trial = _fit(seen, tuned.encoder, replace(settings, members=1), run)
            with suppress(UsageError):  # they may have no label in common
                scores = score_describer(DefaultDescriber(trial), trial, unseen)["moments"]
                return {
                    "mAP": round(scores.map, 1),
                    "precision@10": round(scores.precision_at[10], 1),
                    "operations": len(unseen),
                }
    return None


def _fit(
    operations: Sequence[Operation],
    encoder: Encoder,
    settings: Settings,
    run: Run,
    *,
    self_train: bool = False,
    estimate: dict[str, float] | None = None,
) -> Model:
    operations = sorted(operations, key=lambda operation: operation.key)
    features = run.encoded("Encoding frames", operations, encoder)
    projection = Projection.principal(features, seed=run.seed)
    projected = [projection.project(own) for own in features]
    files = {PROJECTION_FILE: safetensors.numpy.save(asdict(projection.with_look(projected)))}
    labelled = [operation for operation in operations if operation.phases and settings.labels]
    notes = rate_notes(labelled, run.rate_hz) if labelled else []
    pace_s = _pace_s(labelled, run.rate_hz) if labelled else 0.0
    if len(labels := _labels(labelled, pace_s)) < 2:
        if settings.labels:
            notes.append("With fewer than two phases labelled, search learnt only how cases look.")
        metadata = DefaultMetadata(estimate=estimate, notes=notes, settings=settings)
        return Model.of("search", "default", encoder, run.rate_hz, metadata, files)

    wholes_s = [operation.duration_s for operation in labelled if _is_whole(operation)]
    whole_s = _WHOLE_SHARE * median(wholes_s) if wholes_s else math.inf
    examples = [
        Example(
            steps := at_steps(frames, op.times_s, duration_s=op.duration_s, step_s=pace_s),
            op.phases.sample(np.arange(len(steps)) * pace_s, labels=labels),
            whole=op.duration_s >= whole_s,
        )
        for op, frames in zip(operations, projected, strict=True)
    ]
    network = train_ensemble(
        examples,
        run,
        classes=len(labels),
        members=settings.members,
        updates=settings.updates,
        self_train=self_train,
    )
    example = [torch.from_numpy(part) for part in alone(examples[0].steps[[0, 0]])]
    files[GRAPH_FILE] = to_onnx(network, inputs=example, free_axes={0: [0], 1: [0]})
    metadata = DefaultMetadata(
        labels=labels,
        estimate=estimate,
        notes=notes,
        settings=settings,
        pace_s=pace_s,
        whole_operation_s=whole_s if wholes_s else None,
    )
    return Model.of("search", "default", encoder, run.rate_hz, metadata, files)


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
    """Whether no single label fills the case, so that its mean is safe to subtract."""
    seconds: defaultdict[str, float] = defaultdict(float)
    for span in operation.phases:
        seconds[span.label] += span.duration_s
    return max(seconds.values()) < 0.8 * operation.duration_s
