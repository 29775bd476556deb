"""The hybrid network's hyperparameters, and the metadata of a trained one."""

from dataclasses import dataclass
from typing import Literal

from trocar.training import Metadata
from trocar.training.settings import RESNET_18, WeightsSetting, require_positive

Pooling = Literal["adaptive", "mean", "max"]
ClipLoss = Literal["contrastive", "triplet", "cross-entropy"]
Temporal = Literal["hybrid", "lstm", "none"]

GRAPH_FILE = "hybrid.onnx"


@dataclass(frozen=True)
class Settings:
    backbone: str = RESNET_18
    weights: WeightsSetting = "auto"
    frames: int = 24
    temporal: Temporal = "hybrid"
    pooling: Pooling = "adaptive"
    loss: ClipLoss = "contrastive"
    temperature: float = 0.1
    frame_weight: float = 0.1  # lambda
    epochs: int | None = None  # None, here and below, is what the plan says
    batch: int = 16  # clips
    views: int | None = None  # of each clip in a batch
    learning_rate: float | None = None
    weight_decay: float = 1e-4

    def __post_init__(self) -> None:
        require_positive(self, "frames", "temperature", "batch", "views")


@dataclass(frozen=True)
class Plan:
    """How long and how fast to train, where the settings do not say."""

    epochs: int
    least_steps: int  # a small library's epochs are lengthened to reach this
    views: int
    learning_rate: float
    decay: bool = False
    stretched: float = 0.0  # the share of search's windows that imitate a short query


WHOLE = Plan(epochs=100, least_steps=1000, views=2, learning_rate=1e-4)  # the paper's, 4.1.2
SHORT = Plan(epochs=10, least_steps=100, views=1, learning_rate=1e-3, decay=True, stretched=0.5)


@dataclass(frozen=True, kw_only=True)
class SearchMetadata(Metadata):
    settings: Settings
    step_s: float  # between a case's descriptors


@dataclass(frozen=True, kw_only=True)
class PhaseMetadata(Metadata):
    settings: Settings
    period_s: float  # between the frames of a window
