"""Training the hybrid network end to end (Kumar et al., 4.1.2), for search or for phases."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from trocar.encoder.export import to_onnx
from trocar.errors import UsageError
from trocar.papers.hybrid_contrastive import losses
from trocar.papers.hybrid_contrastive.network import HybridNetwork, PhaseClassifier
from trocar.papers.hybrid_contrastive.settings import (
    GRAPH_FILE,
    PhaseMetadata,
    SearchMetadata,
    Settings,
)
from trocar.training import Model, Operation, Run
from trocar.training.arrays import Integers
from trocar.training.backbone import Backbone, FrameFeatures
from trocar.training.epochs import Schedule, run_epochs
from trocar.training.model import Files
from trocar.training.sequences import StepSequence, window_offsets
from trocar.training.targets import UNCALIBRATED, labelled_by_key, labels_to_learn, rate_notes

_EMBEDDING = 256
_FINEST_STEP_S = 0.5
_SLOWEST_VIDEO_HZ = 23


def train_search(operations: Sequence[Operation], settings: Settings, run: Run) -> Model:
    """Eq. 14, on a random window of each labelled span."""
    operations = sorted((op for op in operations if op.phases), key=lambda op: op.key)
    labels, clips = labels_to_learn(operations), _clips(operations)
    classes = np.array([labels.index(clip.label) for clip in clips])
    schedule = Schedule(
        f"Training search (epochs={settings.epochs})", settings.epochs, len(clips), settings.batch
    )

    def fit(features: FrameFeatures, checkpoint: Path) -> Files:
        network, projection = _networks(settings, channels=features.channels, classes=len(labels))

        def loss(picked: Integers, random: np.random.Generator) -> Tensor:
            picked = picked.repeat(settings.views)
            windows = np.stack([clips[index].window(settings.frames, random) for index in picked])
            vectors = features(windows, random)
            truth = torch.from_numpy(classes[picked]).to(vectors.device)
            outputs = projection(network(vectors))
            return losses.total(outputs, truth, losses.frame_triples(vectors, random), settings)

        learner = nn.ModuleList([features, network, projection])
        adam = _optimiser(learner, settings)
        run_epochs(learner, loss, adam, schedule, run, checkpoint=checkpoint)
        example = torch.zeros(1, settings.frames, features.channels)
        return {GRAPH_FILE: to_onnx(network, inputs=[example], free_axes={0: [0]})}

    backbone, method = (
        Backbone(settings.backbone, settings.weights),
        ["paper-search", asdict(settings)],
    )
    encoder, files = backbone.train_with(fit, operations, run, method=method)
    notes = _window_notes(operations, frames=settings.frames)
    step_s = max(1 / run.rate_hz, _FINEST_STEP_S)
    metadata = SearchMetadata(labels=labels, notes=notes, settings=settings, step_s=step_s)
    return Model.of("search", "paper", encoder, run.rate_hz, metadata, files)


def train_phases(operations: Sequence[Operation], settings: Settings, run: Run) -> Model:
    """Eq. 17, on windows that end at labelled frames. A window's class is its last frame's."""
    if settings.temporal == "none":
        raise UsageError("for phases, temporal cannot be 'none'; choose from hybrid, lstm")
    labels, operations = labels_to_learn(operations), labelled_by_key(operations)
    sequence = StepSequence.of(operations, labels=labels, rate_hz=run.rate_hz)
    stage, examples = f"Training phases (epochs={settings.epochs})", len(sequence.labelled)
    schedule = Schedule(stage, settings.epochs, examples, settings.batch, subsample=settings.frames)

    def fit(features: FrameFeatures, checkpoint: Path) -> Files:
        network, projection = _networks(settings, channels=features.channels, classes=len(labels))
        classifier = PhaseClassifier(network, len(labels))

        def loss(picked: Integers, random: np.random.Generator) -> Tensor:
            picked = picked.repeat(settings.views)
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
            eq_14 = losses.total(outputs, clip_classes, triples, settings)
            return losses.phase_cross_entropy(classifier.logits(states), frame_classes) + eq_14

        learner = nn.ModuleList([features, classifier, projection])
        adam = _optimiser(learner, settings)
        run_epochs(learner, loss, adam, schedule, run, checkpoint=checkpoint)
        example = torch.zeros(1, settings.frames, features.channels)
        return {GRAPH_FILE: to_onnx(classifier, inputs=[example], free_axes={0: [1]})}

    backbone = Backbone(settings.backbone, settings.weights, batch_statistics=False)
    method = ["hybrid", labels, asdict(settings)]
    encoder, files = backbone.train_with(fit, operations, run, method=method)
    notes, period_s = [*rate_notes(operations, run.rate_hz), UNCALIBRATED], sequence.period_s
    metadata = PhaseMetadata(labels=labels, notes=notes, settings=settings, period_s=period_s)
    return Model.of("phases", "hybrid", encoder, run.rate_hz, metadata, files)


def _networks(
    settings: Settings, *, channels: int, classes: int
) -> tuple[HybridNetwork, nn.Linear]:
    """The network, and the projection head that only the loss uses."""
    network = HybridNetwork(
        channels, frames=settings.frames, pooling=settings.pooling, temporal=settings.temporal
    )
    outputs = classes if settings.loss == "cross-entropy" else _EMBEDDING
    return network, nn.Linear(network.width, outputs)


def _optimiser(learner: nn.Module, settings: Settings) -> torch.optim.Optimizer:
    rate, decay = settings.learning_rate, settings.weight_decay
    return torch.optim.Adam(learner.parameters(), lr=rate, weight_decay=decay)


@dataclass(frozen=True)
class _Clip:
    """A labelled span, in frames numbered straight through the operations."""

    first: int
    frames: int
    label: str

    def window(self, length: int, random: np.random.Generator) -> Integers:
        start = self.first + int(random.integers(max(0, self.frames - length) + 1))
        return start + window_offsets(self.frames, length)


def _clips(operations: Sequence[Operation]) -> list[_Clip]:
    clips, before = [], 0
    for operation in operations:
        for span in operation.phases:
            first, stop = operation.times_s.searchsorted((span.start_s, span.end_s)).tolist()
            if stop > first:
                clips.append(_Clip(before + first, stop - first, span.label))
        before += len(operation.times_s)
    return clips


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
