"""PyTorch modules that recipes share, and their weights in a model's files."""

from collections.abc import Sequence
from typing import TypeVar

import safetensors.torch
import torch
from torch import Tensor, nn

from trocar.errors import InputError, UsageError
from trocar.training.model import Model

WEIGHTS_FILE = "network.safetensors"

AnyModule = TypeVar("AnyModule", bound=nn.Module)


class Standardise(nn.Module):
    """`(inputs - mean) / spread`, by channel. Both are fixed, and start as 0 and 1."""

    mean: Tensor
    spread: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("spread", torch.ones(channels))

    def forward(self, inputs: Tensor) -> Tensor:
        return (inputs - self.mean) / self.spread

    def set(self, mean: Tensor, spread: Tensor) -> None:
        """Set the first channels, as many as are given."""
        self.mean[: len(mean)], self.spread[: len(spread)] = mean, spread


class TrainedModule(nn.Module):
    """A trained model in PyTorch: its `encoder`, then a paper's `network`, if it has one."""

    def __init__(self, encoder: nn.Module, network: nn.Module | None, labels: Sequence[str]):
        super().__init__()
        self.encoder, self.network, self.labels = encoder, network, list(labels)

    def forward(self, pixels: Tensor) -> Tensor:
        """The network's output for RGB frames, 0-255 and shaped (clip, frame, 224, 224, 3).

        With no network it is each frame's features, (clip, frame, channel).
        """
        grids = self.encoder(pixels.flatten(0, 1))
        features: Tensor = grids.mean((1, 2)).unflatten(0, pixels.shape[:2])
        return features if self.network is None else self.network(features)


def saved_weights(network: nn.Module) -> bytes:
    """The contents of `WEIGHTS_FILE`."""
    state = {name: tensor.cpu().clone() for name, tensor in network.state_dict().items()}
    return safetensors.torch.save(state)


def with_weights(network: AnyModule, model: Model) -> AnyModule:
    """`network`, after it has taken the weights in a model's `WEIGHTS_FILE`."""
    if WEIGHTS_FILE not in model.files:
        raise UsageError(
            f"model {model.id} holds its network as ONNX alone, as Trocar 0.1.0 wrote it; "
            "train it again to load it in PyTorch"
        )
    try:
        network.load_state_dict(safetensors.torch.load(model.files[WEIGHTS_FILE]))
    except (RuntimeError, safetensors.SafetensorError) as error:
        raise InputError(f"the weights of model {model.id} do not fit its settings") from error
    return network
