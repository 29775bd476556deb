"""The hybrid network's hyperparameters, and the metadata of a trained one."""

from dataclasses import dataclass
from typing import Literal

from trocar.training import Metadata
from trocar.training.settings import RESNET_18, Weights, require_positive

Pooling = Literal["adaptive", "mean", "max"]
Temporal = Literal["hybrid", "lstm", "none"]

GRAPH_FILE = "hybrid.onnx"


@dataclass(frozen=True)
class Settings:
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


@dataclass(frozen=True, kw_only=True)
class SearchMetadata(Metadata):
    settings: Settings
    step_s: float  # between a case's descriptors


@dataclass(frozen=True, kw_only=True)
class PhaseMetadata(Metadata):
    settings: Settings
    period_s: float  # between the frames of a window
