"""What the hybrid network is trained to do, for search and for phases: eq. 14 of Kumar et al."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from trocar.papers.hybrid_contrastive import losses
from trocar.papers.hybrid_contrastive.network import HybridNetwork, Pooling, Temporal
from trocar.training.backbone import RESNET_18, Weights
from trocar.training.settings import require_positive

_EMBEDDING = 256


@dataclass(frozen=True)
class HybridSettings:
    backbone: str = RESNET_18
    weights: Weights = "tuned"
    frames: int = 24
    temporal: Temporal = "hybrid"
    pooling: Pooling = "adaptive"
    loss: Literal["contrastive", "triplet", "cross-entropy"] = "contrastive"
    temperature: float = 0.1
    frame_weight: float = 0.1  # lambda
    epochs: int = 100
    batch: int = 16  # clips
    views: int = 2  # of each clip in a batch
    learning_rate: float = 1e-4
    weight_decay: float = 1e-4

    def __post_init__(self) -> None:
        require_positive(self, "frames", "temperature", "batch", "views")

    def optimiser(self, learner: nn.Module) -> torch.optim.Optimizer:
        return torch.optim.Adam(
            learner.parameters(), lr=self.learning_rate, weight_decay=self.weight_decay
        )


class HybridObjective(nn.Module):
    """The network, with the last layer that only its loss uses."""

    def __init__(self, settings: HybridSettings, *, channels: int, classes: int) -> None:
        super().__init__()
        self._settings = settings
        self.network = HybridNetwork(
            channels, frames=settings.frames, pooling=settings.pooling, temporal=settings.temporal
        )
        outputs = classes if settings.loss == "cross-entropy" else _EMBEDDING
        self.projection = nn.Linear(self.network.width, outputs)

    def forward(
        self, features: Tensor, descriptors: Tensor, classes: Tensor, random: np.random.Generator
    ) -> Tensor:
        """The loss of some clips, from their frames' features and their descriptors."""
        settings, projected = self._settings, self.projection(descriptors)
        if settings.loss == "contrastive":
            of_clips = losses.supervised_contrastive(
                projected, classes, temperature=settings.temperature
            )
        elif settings.loss == "triplet":
            of_clips = losses.triplet(projected, classes)
        else:
            of_clips = nn.functional.cross_entropy(projected, classes)
        of_frames = losses.frame_contrastive(*losses.frame_triples(features, random))
        return of_clips + settings.frame_weight * of_frames
