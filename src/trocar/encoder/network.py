"""Any timm image model as an encoder, in PyTorch."""

import math
from pathlib import Path
from typing import Any, Self

import timm
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from trocar.encoder.runtime import has_gpu
from trocar.encoder.saved import GRID, WEIGHTS_FILE, SavedEncoder
from trocar.encoder.weights import load_weights
from trocar.errors import InputError, UsageError

INPUT_SIZE = 224


def best_device() -> torch.device:
    return torch.device("cuda" if has_gpu() else "cpu")


class Network(nn.Module):
    """RGB pixels, 0-255 and shaped as `to_pixels` gives them, to a grid of features."""

    backbone: Any  # timm's models share no type
    mean: Tensor
    spread: Tensor
    cell_weights: Tensor

    def __init__(self, architecture: str, *, pretrained: bool = False) -> None:
        super().__init__()
        self.architecture = architecture
        self.backbone = _create_backbone(architecture, pretrained=pretrained)
        published = self.backbone.pretrained_cfg
        self.register_buffer("mean", 255 * torch.tensor(published["mean"]).view(3, 1, 1))
        self.register_buffer("spread", 255 * torch.tensor(published["std"]).view(3, 1, 1))
        self.eval()
        with torch.no_grad():
            probe = self.backbone.forward_features(torch.zeros(1, 3, INPUT_SIZE, INPUT_SIZE))
        self._channels_first = probe.ndim == 4 and probe.shape[2] == probe.shape[3]
        _, positions, self.channels = self._by_position(probe).shape
        # Pooling as a matrix product, since ONNX has no adaptive pooling from 7 cells to 3.
        side = math.isqrt(positions)
        cells = nn.functional.adaptive_avg_pool2d(torch.eye(positions).view(-1, side, side), GRID)
        self.register_buffer("cell_weights", cells.flatten(1).T.contiguous(), persistent=False)

    @classmethod
    def of(cls, encoder: SavedEncoder) -> Self:
        """The trainable form of a saved encoder."""
        network = cls(encoder.architecture)
        network.load_state_dict(load_file(encoder.folder / WEIGHTS_FILE))
        return network

    @classmethod
    def from_weights(cls, file: Path, *, architecture: str) -> Self:
        """From a safetensors file or a PyTorch checkpoint. Its heads are left out."""
        network = cls(architecture)
        load_weights(network.backbone, file, architecture=architecture)
        return network

    def forward(self, pixels: Tensor) -> Tensor:
        return self.pool(self.backbone.forward_features(self.normalise(pixels)))

    def normalise(self, pixels: Tensor) -> Tensor:
        """The backbone's input."""
        return (pixels.permute(0, 3, 1, 2).float() - self.mean) / self.spread

    def pool(self, output: Tensor) -> Tensor:
        """The backbone's output as (frame, GRID, GRID, channel)."""
        return (self.cell_weights @ self._by_position(output)).view(-1, GRID, GRID, self.channels)

    def _by_position(self, output: Tensor) -> Tensor:
        if output.ndim == 3:  # a transformer's tokens
            return output[:, getattr(self.backbone, "num_prefix_tokens", 0) :]
        return output.flatten(2).transpose(1, 2) if self._channels_first else output.flatten(1, 2)


def weight_count(architecture: str) -> int:
    """Told without taking the memory for them. It is 0 for a network that cannot be made so."""
    try:
        with torch.device("meta"):
            backbone = _create_backbone(architecture, pretrained=False)
    except InputError:
        return 0
    return sum(weights.numel() for weights in backbone.parameters())


def _create_backbone(architecture: str, *, pretrained: bool) -> Any:
    # timm would also take "hf-hub:" and "local-dir:" sources here; a name must be only a name.
    if ":" in architecture or not timm.is_model(architecture):
        raise UsageError(
            f"{architecture!r} is not a timm model; `timm.list_models(pretrained=True)` lists them",
            code="unknown_encoder",
        )
    try:
        published = timm.models.get_pretrained_cfg(architecture)
        size: dict[str, Any] = {}
        if published and published.fixed_input_size and published.input_size[1] != INPUT_SIZE:
            size["img_size"] = INPUT_SIZE
        return timm.create_model(architecture, pretrained=pretrained, num_classes=0, **size)
    except Exception as error:  # a download fails with the errors of three libraries, and more
        cause = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
        raise InputError(
            f"cannot get the encoder {architecture}: {cause}. If this computer cannot download "
            "it, bring its model.safetensors",
            code="encoder_unavailable",
        ) from error
