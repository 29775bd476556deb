"""Training the hybrid network end to end (Kumar et al., 4.1.2), for search or for phases."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from trocar.encoder.export import to_onnx
from trocar.errors import UsageError
from trocar.papers.hybrid_contrastive import losses
from trocar.papers.hybrid_contrastive.clips import cut_into, labelled_clips
from trocar.papers.hybrid_contrastive.network import HybridNetwork, PhaseClassifier
from trocar.papers.hybrid_contrastive.settings import (
    GRAPH_FILE,
    SHORT,
    WHOLE,
    PhaseMetadata,
    Plan,
    SearchMetadata,
    Settings,
)
from trocar.training import Model, Operation, Run
from trocar.training.arrays import Integers
from trocar.training.backbone import SHORTENED, Backbone, FrameFeatures, is_shortened
from trocar.training.epochs import Schedule, run_epochs
from trocar.training.model import Files
from trocar.training.modules import WEIGHTS_FILE, saved_weights, with_weights
from trocar.training.sequences import StepSequence
from trocar.training.targets import UNCALIBRATED, labelled_by_key, labels_to_learn, rate_notes

_EMBEDDING = 256
_FINEST_STEP_S = 0.5
_SLOWEST_VIDEO_HZ = 23


def train_search(operations: Sequence[Operation], settings: Settings, run: Run) -> Model:
    """Eq. 14, on a random window of each labelled span."""
    operations = sorted((op for op in operations if op.phases), key=lambda op: op.key)
    labels, clips = labels_to_learn(operations), labelled_clips(operations)
    # With no temporal model, the backbone is all that can learn.
    shortened = is_shortened(settings.weights) and settings.temporal != "none"
    plan = _plan(settings, shortened=shortened)
    schedule = _schedule("Training search", len(clips), settings, plan)
    clips = cut_into(clips, schedule.drawn)
    schedule = replace(schedule, examples=len(clips))
    classes = np.array([labels.index(clip.label) for clip in clips])

    def fit(features: FrameFeatures, checkpoint: Path) -> Files:
        network, projection = _networks(settings, features, classes=len(labels))

        def loss(picked: Integers, random: np.random.Generator) -> Tensor:
            picked = picked.repeat(plan.views)
            windows = np.stack(
                [
                    clips[index].window(settings.frames, random, stretched=plan.stretched)
                    for index in picked
                ]
            )
            vectors = features(windows, random)
            truth = torch.from_numpy(classes[picked]).to(vectors.device)
            outputs = projection(network(vectors))
            return _eq_14(outputs, truth, losses.frame_triples(vectors, random), settings)

        learner = nn.ModuleList([features, network, projection])
        adam = _optimiser(learner, settings, plan)
        run_epochs(learner, loss, adam, schedule, run, checkpoint=checkpoint)
        example = torch.zeros(1, settings.frames, features.channels)
        return {
            GRAPH_FILE: to_onnx(network, inputs=[example], free_axes={0: [0]}),
            WEIGHTS_FILE: saved_weights(network),
        }

    backbone = Backbone.chosen(settings.backbone, settings.weights, shortened=shortened)
    method = ["paper-search", asdict(settings), asdict(plan)]
    encoder, files = backbone.train_with(fit, operations, run, method=method)
    notes = _window_notes(operations, frames=settings.frames) + [SHORTENED] * shortened
    step_s = max(1 / run.rate_hz, _FINEST_STEP_S)
    metadata = SearchMetadata(labels=labels, notes=notes, settings=settings, step_s=step_s)
    return Model.of("search", "paper", encoder, run.rate_hz, metadata, files)


def train_phases(operations: Sequence[Operation], settings: Settings, run: Run) -> Model:
    """Eq. 17, on windows that end at labelled frames. A window's class is its last frame's."""
    if settings.temporal == "none":
        raise UsageError("for phases, temporal cannot be 'none'; choose from hybrid, lstm")
    labels, operations = labels_to_learn(operations), labelled_by_key(operations)
    sequence = StepSequence.of(operations, labels=labels, rate_hz=run.rate_hz)
    shortened = is_shortened(settings.weights)
    plan = _plan(settings, shortened=shortened)
    schedule = _schedule("Training phases", len(sequence.labelled), settings, plan)
    schedule = replace(schedule, subsample=settings.frames)

    def fit(features: FrameFeatures, checkpoint: Path) -> Files:
        network, projection = _networks(settings, features, classes=len(labels))
        classifier = PhaseClassifier(network, len(labels))

        def loss(picked: Integers, random: np.random.Generator) -> Tensor:
            picked = picked.repeat(plan.views)
            steps, classes = sequence.windows(picked, length=settings.frames)
            vectors = features(sequence.frames[steps], random)
            frame_classes, clip_classes = (
                torch.from_numpy(array).to(vectors.device)
                for array in (classes, sequence.classes[sequence.labelled[picked]])
            )
            states = network.states(vectors)
            outputs, triples = (
                projection(network.fuse(states)),
                losses.frame_triples(vectors, random),
            )
            eq_14 = _eq_14(outputs, clip_classes, triples, settings)
            return losses.phase_cross_entropy(classifier.logits(states), frame_classes) + eq_14

        learner = nn.ModuleList([features, classifier, projection])
        adam = _optimiser(learner, settings, plan)
        run_epochs(learner, loss, adam, schedule, run, checkpoint=checkpoint)
        example = torch.zeros(1, settings.frames, features.channels)
        return {
            GRAPH_FILE: to_onnx(classifier, inputs=[example], free_axes={0: [1]}),
            WEIGHTS_FILE: saved_weights(classifier),
        }

    backbone = Backbone.chosen(
        settings.backbone, settings.weights, shortened=shortened, batch_statistics=False
    )
    method = ["hybrid", labels, asdict(settings), asdict(plan)]
    encoder, files = backbone.train_with(fit, operations, run, method=method)
    notes = [*rate_notes(operations, run.rate_hz), *[SHORTENED] * shortened, UNCALIBRATED]
    period_s = sequence.period_s
    metadata = PhaseMetadata(labels=labels, notes=notes, settings=settings, period_s=period_s)
    return Model.of("phases", "hybrid", encoder, run.rate_hz, metadata, files)


def trained_network(model: Model) -> HybridNetwork | PhaseClassifier:
    """The network of a model that `train_search` or `train_phases` made."""
    if model.task == "search":
        network = _network(model.read(SearchMetadata).settings, model.encoder.channels)
        return with_weights(network, model)
    about = model.read(PhaseMetadata)
    network = _network(about.settings, model.encoder.channels)
    return with_weights(PhaseClassifier(network, len(about.labels)), model)


def _plan(settings: Settings, *, shortened: bool) -> Plan:
    plan = SHORT if shortened else WHOLE
    rate = plan.learning_rate if settings.learning_rate is None else settings.learning_rate
    return replace(plan, views=settings.views or plan.views, learning_rate=rate)


def _schedule(stage: str, examples: int, settings: Settings, plan: Plan) -> Schedule:
    usual = Schedule(stage, plan.epochs, examples, settings.batch, decay=plan.decay)
    return usual.chosen(settings.epochs, setting="epochs", least_steps=plan.least_steps)


def _eq_14(
    outputs: Tensor, classes: Tensor, triples: Sequence[Tensor], settings: Settings
) -> Tensor:
    return losses.total_loss(
        outputs,
        classes,
        triples,
        loss=settings.loss,
        temperature=settings.temperature,
        frame_weight=settings.frame_weight,
    )


def _network(settings: Settings, channels: int) -> HybridNetwork:
    return HybridNetwork(
        channels, frames=settings.frames, pooling=settings.pooling, temporal=settings.temporal
    )


def _networks(
    settings: Settings, features: FrameFeatures, *, classes: int
) -> tuple[HybridNetwork, nn.Linear]:
    """The network, and the projection head that only the loss uses."""
    network = _network(settings, features.channels)
    network.standardise.set(*features.moments())
    outputs = classes if settings.loss == "cross-entropy" else _EMBEDDING
    return network, nn.Linear(network.width, outputs)


def _optimiser(learner: nn.Module, settings: Settings, plan: Plan) -> torch.optim.Optimizer:
    rate, decay = plan.learning_rate, settings.weight_decay
    return torch.optim.Adam(learner.parameters(), lr=rate, weight_decay=decay)


def _window_notes(operations: Sequence[Operation], *, frames: int) -> list[str]:
    rate_hz = sum(len(op.times_s) for op in operations) / sum(op.duration_s for op in operations)
    if rate_hz >= _SLOWEST_VIDEO_HZ:
        return []
    return [
        (
            f"The paper takes {frames} consecutive frames at the video's own rate. Here they are "
            f"consecutive stored frames, and span {frames / rate_hz:.3g} s; resampling the "
            "library to 25 Hz stores them all."
        )
    ]
