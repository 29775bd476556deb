"""Training the search model of Kumar et al., end to end."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from trocar.encoder.export import to_onnx
from trocar.tasks.search.hybrid_objective import HybridObjective, HybridSettings
from trocar.tasks.search.paper import GRAPH_FILE, window_offsets
from trocar.training import Model, Operation, Workshop
from trocar.training.backbone import Backbone, Files, FrameFeatures
from trocar.training.epochs import Schedule, run_epochs
from trocar.training.targets import labels_to_learn

DEFAULTS = HybridSettings()

_FINEST_STEP_S = 0.5
_SLOWEST_VIDEO_HZ = 23


@dataclass(frozen=True)
class _Clip:
    """A labelled span, in frames numbered straight through the operations."""

    first: int
    frames: int
    label: str

    def window(self, length: int, random: np.random.Generator) -> NDArray[np.int64]:
        start = self.first + int(random.integers(max(0, self.frames - length) + 1))
        return start + window_offsets(self.frames, length)


def train(operations: Sequence[Operation], workshop: Workshop, settings: HybridSettings) -> Model:
    operations = sorted((op for op in operations if op.phases), key=lambda op: op.key)
    labels, clips = labels_to_learn(operations), _clips(operations)
    classes = np.array([labels.index(clip.label) for clip in clips])

    def fit(features: FrameFeatures, state: Path) -> Files:
        objective = HybridObjective(settings, channels=features.channels, classes=len(labels))
        learner = nn.ModuleList([features, objective])

        def loss(picked: NDArray[np.int64], random: np.random.Generator) -> Tensor:
            picked = picked.repeat(settings.views)
            windows = np.stack([clips[index].window(settings.frames, random) for index in picked])
            vectors = features(windows, random)
            truth = torch.from_numpy(classes[picked]).to(vectors.device)
            cost: Tensor = objective(vectors, objective.network(vectors), truth, random)
            return cost

        stage = f"Training search (epochs={settings.epochs})"
        run_epochs(
            learner,
            loss=loss,
            optimiser=settings.optimiser(learner),
            schedule=Schedule(stage, settings.epochs, examples=len(clips), batch=settings.batch),
            workshop=workshop,
            state=state,
        )
        example = torch.zeros(1, settings.frames, features.channels)
        return {GRAPH_FILE: to_onnx(objective.network, inputs=[example], free_axes={0: [0]})}

    encoder, files = Backbone(settings.backbone, settings.weights).train_under(
        fit, operations, workshop, method=["paper-search", asdict(settings)]
    )
    about = {
        "labels": labels,
        "settings": asdict(settings),
        "step_s": max(1 / workshop.rate_hz, _FINEST_STEP_S),
        "estimate": None,
        "notes": _rate_notes(operations, frames=settings.frames),
    }
    return Model("search", "paper", encoder, workshop.rate_hz, about, files)


def _clips(operations: Sequence[Operation]) -> list[_Clip]:
    clips, before = [], 0
    for operation in operations:
        for span in operation.phases:
            first, stop = operation.times_s.searchsorted((span.start_s, span.end_s)).tolist()
            if stop > first:
                clips.append(_Clip(before + first, stop - first, span.label))
        before += len(operation.times_s)
    return clips


def _rate_notes(operations: Sequence[Operation], *, frames: int) -> list[str]:
    rate_hz = sum(len(op.times_s) for op in operations) / sum(op.duration_s for op in operations)
    if rate_hz >= _SLOWEST_VIDEO_HZ:
        return []
    return [
        f"The paper takes {frames} consecutive frames at the video's own rate. Here they are "
        f"consecutive stored frames, and span {frames / rate_hz:.3g} s; "
        "`trocar resample --rate 25` stores them all."
    ]
