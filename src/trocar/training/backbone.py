"""The image network under a paper's temporal model: trained with it, or left as it is."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from trocar.encoder import Encoder, stock_encoder
from trocar.encoder.network import Network, best_device
from trocar.files import atomically, erase
from trocar.training.frame_bank import FrameBank, random_views, viewed
from trocar.training.operation import Operation
from trocar.training.run import Workshop
from trocar.training.slices import slices

Weights = Literal["tuned", "last-stage", "frozen", "untrained"]
Files = dict[str, bytes]

RESNET_18 = "resnet18.tv_in1k"
LIBRARY_BACKBONE = "library"

_CPU_FRAMES_AT_ONCE = 32
_GPU_BYTES_A_FRAME = 70e6  # what ResNet-50 keeps for its backward pass, with room to spare


class FrameFeatures(nn.Module):
    """One vector for each frame of some operations, whose frames are numbered straight through."""

    channels: int

    def forward(self, windows: NDArray[np.int64], random: np.random.Generator) -> Tensor:
        """(window, frame, channel) to learn from, for frame numbers shaped (window, frame)."""
        raise NotImplementedError

    def everything(self) -> NDArray[np.float32]:
        """(frame, channel), as the model will meet them in use."""
        raise NotImplementedError


class StoredFeatures(FrameFeatures):
    def __init__(self, encoder: Encoder, operations: Sequence[Operation]) -> None:
        super().__init__()
        self._vectors: NDArray[np.float32] = np.concatenate(
            [
                some.mean((1, 2), dtype=np.float32)
                for op in operations
                for some in slices(op.features(encoder))
            ]
        )
        self.channels = self._vectors.shape[1]

    def forward(self, windows: NDArray[np.int64], random: np.random.Generator) -> Tensor:
        return torch.from_numpy(self._vectors[windows]).to(best_device())

    def everything(self) -> NDArray[np.float32]:
        return self._vectors


class LiveFeatures(FrameFeatures):
    """Worked out from augmented pixels at every step, so that gradients reach the network."""

    def __init__(
        self,
        network: Network,
        operations: Sequence[Operation],
        *,
        last_stage_only: bool = False,
        batch_statistics: bool = True,
    ) -> None:
        super().__init__()
        self._device = best_device()
        self.network = network.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.channels = network.channels
        self._bank = FrameBank(operations, self._device)
        self._fixed = _before_last_stage(network) if last_stage_only else []
        for module in self._fixed:
            module.requires_grad_(False)
        if not batch_statistics:
            self._fixed = [network]
        self._frames_at_once, self._bfloat16 = _CPU_FRAMES_AT_ONCE, False
        if self._device.type == "cuda":
            self._frames_at_once = int(torch.cuda.mem_get_info()[1] / _GPU_BYTES_A_FRAME)
            self._bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)

    def forward(self, windows: NDArray[np.int64], random: np.random.Generator) -> Tensor:
        self.network.train()
        for module in self._fixed:
            module.eval()
        views = random_views(len(windows), random).to(self._device)

        def encode(pixels: Tensor) -> Tensor:
            vectors = self._encode(viewed(pixels, views).flatten(0, 1))
            return vectors.view(len(windows), -1, self.channels)

        # Too many frames for memory go through in parts, each worked out again for its gradient.
        # Parts are cut along time, so that batch statistics still span every window.
        length = max(1, self._frames_at_once // len(windows))
        parts = torch.split(self._bank.pixels(windows), length, dim=1)
        if len(parts) == 1:
            return encode(parts[0])
        return torch.cat([checkpoint(encode, part, use_reentrant=False) for part in parts], dim=1)

    @torch.no_grad()
    def everything(self) -> NDArray[np.float32]:
        self.network.eval()
        numbers = np.arange(len(self._bank))
        parts = np.split(numbers, numbers[self._frames_at_once :: self._frames_at_once])
        return torch.cat([self._encode(self._bank.pixels(part)) for part in parts]).cpu().numpy()

    def _encode(self, pixels: Tensor) -> Tensor:
        with torch.autocast(self._device.type, dtype=torch.bfloat16, enabled=self._bfloat16):
            grids: Tensor = self.network(pixels)
        return grids.float().mean((1, 2))


@dataclass(frozen=True)
class Backbone:
    """Where training starts from: a timm name, "library" for the library's own, or an encoder."""

    source: str | Encoder
    weights: Weights
    batch_statistics: bool = True  # whether BatchNorm may look across a batch

    def train_under(
        self,
        fit: Callable[[FrameFeatures, Path], Files],
        operations: Sequence[Operation],
        workshop: Workshop,
        *,
        method: object,
    ) -> tuple[Encoder, Files]:
        """The encoder after `fit`, and the files that `fit` made.

        `fit` gets the features to learn from, and a path at which to keep its state.
        """
        source = self.source if isinstance(self.source, str) else self.source.id
        method = [source, self.weights, method]
        if self.weights == "frozen":
            encoder = self._encoder(workshop)
            state = workshop.checkpoint([encoder.id, method], operations)
            with _seeded(workshop.seed):
                files = fit(StoredFeatures(encoder, operations), state)
            erase(state)
            return encoder, files

        made = workshop.checkpoint(method, operations).with_suffix(".files")

        def tune(state: Path) -> Network:
            with _seeded(workshop.seed):
                network = self._network(workshop)
                features = LiveFeatures(
                    network,
                    operations,
                    last_stage_only=self.weights == "last-stage",
                    batch_statistics=self.batch_statistics or self.weights == "untrained",
                )
                files = fit(features, state)
            erase(made)
            with atomically(made) as draft:
                draft.mkdir()
                for name, data in files.items():
                    (draft / name).write_bytes(data)
            return network.eval()

        # Apart from the default recipe's encoders, which a quick refit will look for.
        apart = replace(workshop, quick=False, tuned={})
        tuned = apart.encoder("paper", method=method, operations=operations, tune=tune)
        return tuned.encoder, {file.name: file.read_bytes() for file in sorted(made.iterdir())}

    def _encoder(self, workshop: Workshop) -> Encoder:
        if isinstance(self.source, Encoder):
            return self.source
        return workshop.stock if self.source == LIBRARY_BACKBONE else stock_encoder(self.source)

    def _network(self, workshop: Workshop) -> Network:
        if self.weights == "untrained" and isinstance(self.source, str):
            own = self.source == LIBRARY_BACKBONE
            return Network(workshop.stock.architecture if own else self.source)
        return Network.of(self._encoder(workshop))


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Weights start the same each time, and the caller's random numbers are left alone."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


def _before_last_stage(network: Network) -> list[nn.Module]:
    """The innermost modules up to the last change of resolution: conv1 to conv4 of a ResNet."""
    backbone = network.backbone
    leaves = [module for module in backbone.modules() if not any(True for _ in module.children())]
    last_kept = list(backbone.get_submodule(backbone.feature_info[-2]["module"]).modules())[-1]
    return leaves[: leaves.index(last_kept) + 1]
