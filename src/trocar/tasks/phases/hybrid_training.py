"""Training the hybrid network of Kumar et al. to recognise phases (eq. 17)."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from trocar.encoder.export import to_onnx
from trocar.errors import UsageError
from trocar.papers.hybrid_contrastive.network import HybridNetwork
from trocar.tasks.phases.hybrid import GRAPH_FILE
from trocar.tasks.phases.paper_steps import Course, Numbers
from trocar.tasks.phases.paper_training import UNCALIBRATED
from trocar.tasks.phases.recipe import Fitted
from trocar.tasks.search.hybrid_objective import HybridObjective, HybridSettings
from trocar.timeline import UNLABELLED
from trocar.training import Operation, Workshop
from trocar.training.backbone import Backbone, Files, FrameFeatures
from trocar.training.epochs import Schedule, run_epochs
from trocar.training.settings import with_settings


class PhaseHeads(nn.Module):
    """A classifier of every frame on each branch of a hybrid network."""

    def __init__(self, network: HybridNetwork, phases: int) -> None:
        super().__init__()
        self.network = network
        self.heads = nn.ModuleList(nn.Linear(network.width, phases) for _ in network.branches)

    def forward(self, features: Tensor) -> Tensor:
        """The hybrid prediction for (clip, frame, channel): the mean of the heads'."""
        return self._scores(self.network.states(features)).softmax(-1).mean(0)

    def loss(self, states: list[Tensor], classes: Tensor) -> Tensor:
        """The first two terms of eq. 17: summed over heads and frames, averaged over clips."""
        scores = self._scores(states)
        truth = classes.expand(len(scores), -1, -1).flatten()
        surprise = nn.functional.cross_entropy(
            scores.flatten(0, 2), truth, ignore_index=UNLABELLED, reduction="sum"
        )
        return surprise / len(classes)

    def _scores(self, states: list[Tensor]) -> Tensor:
        return torch.stack([head(branch) for head, branch in zip(self.heads, states, strict=True)])


def fit(
    operations: Sequence[Operation],
    workshop: Workshop,
    *,
    labels: Sequence[str],
    settings: Mapping[str, str],
) -> Fitted:
    chosen = with_settings(HybridSettings(), settings)
    if chosen.temporal == "none":
        raise UsageError("for phases, temporal cannot be 'none'; choose from hybrid, lstm")
    operations = sorted(operations, key=lambda operation: operation.key)
    course = Course.of(operations, labels=labels, rate_hz=workshop.rate_hz)

    def fit_heads(features: FrameFeatures, state: Path) -> Files:
        objective = HybridObjective(chosen, channels=features.channels, classes=len(labels))
        heads = PhaseHeads(objective.network, len(labels))
        learner = nn.ModuleList([features, objective, heads.heads])

        def loss(picked: Numbers, random: np.random.Generator) -> Tensor:
            picked = picked.repeat(chosen.views)
            steps, classes = course.windows(picked, length=chosen.frames)
            vectors = features(course.frames[steps], random)
            of_frames, of_clips = (
                torch.from_numpy(array).to(vectors.device)
                for array in (classes, course.classes[course.labelled[picked]])
            )
            states = objective.network.states(vectors)
            of_search: Tensor = objective(vectors, objective.network.fuse(states), of_clips, random)
            return heads.loss(states, of_frames) + of_search

        stage = f"Training phases (epochs={chosen.epochs})"
        run_epochs(
            learner,
            loss=loss,
            optimiser=chosen.optimiser(learner),
            schedule=Schedule(
                stage, chosen.epochs, len(course.labelled), chosen.batch, one_in=chosen.frames
            ),
            workshop=workshop,
            state=state,
        )
        example = torch.zeros(1, chosen.frames, features.channels)
        return {GRAPH_FILE: to_onnx(heads, inputs=[example], free_axes={0: [1]})}

    backbone = Backbone(chosen.backbone, chosen.weights, batch_statistics=False)
    encoder, files = backbone.train_under(
        fit_heads, operations, workshop, method=["hybrid", list(labels), asdict(chosen)]
    )
    about = {"settings": asdict(chosen), "period_s": course.period_s, "notes": [UNCALIBRATED]}
    return Fitted(encoder, files, about)
