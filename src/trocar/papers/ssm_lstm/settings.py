"""The SSM-LSTM's hyperparameters, and the metadata of a trained one."""

from collections.abc import Sequence
from dataclasses import dataclass

from trocar.errors import UsageError
from trocar.papers.ssm_lstm.statistics import Kind
from trocar.training import Metadata
from trocar.training.settings import RESNET_18, WeightsSetting, require_positive

UNITS = 64
CAUSAL_FILE, ACAUSAL_FILE, HMM_FILE = "causal.onnx", "acausal.onnx", "hmm.safetensors"


@dataclass(frozen=True)
class Settings:
    hmm: bool = True
    csl: bool = True
    gabor: bool = True
    acausal: bool = True  # also train the second pass that the offline timeline uses
    smoothing: bool = True
    backbone: str = RESNET_18
    weights: WeightsSetting = "auto"
    encoder_epochs: int | None = None  # None is 20, made longer in a small library
    joint: bool = True  # whether the encoder goes on learning under the LSTM
    epochs: int | None = None  # likewise
    window: int = 8
    carry_state: bool = True  # if not, the LSTM sees only the latest window
    batch: int = 32
    learning_rate: float = 0.0025
    encoder_learning_rate: float = 1e-4
    decay: bool = True  # of the learning rates, while the LSTM learns
    lag_weight: float = 2.0

    def __post_init__(self) -> None:
        require_positive(self, "window", "batch")
        if self.weights == "untrained" and not self.joint and self.encoder_epochs == 0:
            raise UsageError("with weights=untrained, joint=off needs encoder_epochs of 1 or more")

    @property
    def memory(self) -> int | None:
        """How many steps the LSTM sees, or None for the whole operation."""
        return None if self.carry_state else self.window

    @property
    def kinds(self) -> list[Kind]:
        switches: dict[Kind, bool] = {"hmm": self.hmm, "csl": self.csl, "gabor": self.gabor}
        return [kind for kind, wanted in switches.items() if wanted]


@dataclass(frozen=True, kw_only=True)
class SsmMetadata(Metadata):
    settings: Settings
    statistics: Sequence[Kind]
    period_s: float  # between the LSTM's steps
