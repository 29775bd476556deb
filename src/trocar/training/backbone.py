"""The image network under a paper's temporal model, trained jointly with it or frozen."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from trocar.encoder import Encoder, stock_encoder
from trocar.encoder.network import Network, best_device
from trocar.encoder.runtime import has_gpu
from trocar.files import atomically, erase
from trocar.training.arrays import slices
from trocar.training.frame_bank import FrameBank, random_views, viewed
from trocar.training.model import Files
from trocar.training.operation import Operation
from trocar.training.run import Run
from trocar.training.settings import Weights, WeightsSetting

LIBRARY_BACKBONE = "library"
SHORTENED = (
    "With no GPU the backbone was left as it is, and only the temporal model was trained. The "
    "setting weights=tuned runs the paper's whole schedule, which takes hours on a CPU."
)

_SHORTENED_DROPOUT = 0.4
_MOST_VARIANCE = 128  # over all standardised channels; more would saturate an LSTM's gates
_CPU_FRAMES_AT_ONCE = 32
_GPU_BYTES_A_FRAME = 70e6  # what ResNet-50 keeps for its backward pass, with room to spare


class FrameFeatures(nn.Module):
    """A source of one feature vector a frame. Frames are numbered across all operations."""

    channels: int

    def forward(self, windows: NDArray[np.int64], random: np.random.Generator) -> Tensor:
        """Training features, (window, frame, channel), for frame numbers (window, frame)."""
        raise NotImplementedError

    def all_frames(self) -> NDArray[np.float32]:
        """The features of every frame, (frame, channel), with no augmentation."""
        raise NotImplementedError

    def moments(self) -> tuple[Tensor, Tensor]:
        """The mean and spread by which a temporal model standardises each channel."""
        return torch.zeros(self.channels), torch.ones(self.channels)


class StoredFeatures(FrameFeatures):
    """Precomputed features of a frozen encoder.

    Their pixels cannot be augmented, so each window has a `dropout` share of its channels blanked.
    """

    def __init__(
        self, encoder: Encoder, operations: Sequence[Operation], *, dropout: float = 0.0
    ) -> None:
        super().__init__()
        self._vectors: NDArray[np.float32] = np.concatenate(
            [
                some.mean((1, 2), dtype=np.float32)
                for op in operations
                for some in slices(op.features(encoder))
            ]
        )
        self.channels = self._vectors.shape[1]
        self._mean, self._dropout = (
            self._vectors.mean(0, dtype=np.float64).astype(np.float32),
            dropout,
        )

    def forward(self, windows: NDArray[np.int64], random: np.random.Generator) -> Tensor:
        kept = random.random((len(windows), 1, self.channels)) >= self._dropout
        gains = (kept / (1 - self._dropout)).astype(np.float32)
        vectors = self._mean + (self._vectors[windows] - self._mean) * gains
        return torch.from_numpy(vectors).to(best_device())

    def all_frames(self) -> NDArray[np.float32]:
        return self._vectors

    def moments(self) -> tuple[Tensor, Tensor]:
        spread = torch.from_numpy(self._vectors).std(0, correction=0)
        # Halfway to the mean, so that a channel that is quiet in training cannot be loud in use.
        spread = ((spread + spread.mean()) / 2).clamp(min=1e-6)
        return torch.from_numpy(self._mean), spread * max(1, self.channels / _MOST_VARIANCE) ** 0.5


class TrainableFeatures(FrameFeatures):
    """Features computed from augmented pixels at every step, so that the network learns too."""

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

        # A batch too large for memory goes through in parts, with gradient checkpointing.
        # Parts are cut along time, so that batch statistics still span every window.
        length = max(1, self._frames_at_once // len(windows))
        parts = torch.split(self._bank.pixels(windows), length, dim=1)
        if len(parts) == 1:
            return encode(parts[0])
        return torch.cat([checkpoint(encode, part, use_reentrant=False) for part in parts], dim=1)

    @torch.no_grad()
    def all_frames(self) -> NDArray[np.float32]:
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
    """An image network to start from: a timm name, "library" for its own, or an encoder."""

    source: str | Encoder
    weights: Weights
    batch_statistics: bool = True  # whether BatchNorm may look across a batch
    dropout: float = 0.0  # of frozen features

    @classmethod
    def chosen(
        cls, source: str, weights: WeightsSetting, *, shortened: bool, batch_statistics: bool = True
    ) -> Self:
        """From a recipe's settings. "auto" is frozen if training is `shortened`, and else tuned."""
        if shortened:
            return cls(source, "frozen", dropout=_SHORTENED_DROPOUT)
        return cls(source, "tuned" if weights == "auto" else weights, batch_statistics)

    def train_with(
        self,
        fit: Callable[[FrameFeatures, Path], Files],
        operations: Sequence[Operation],
        run: Run,
        *,
        method: object,
    ) -> tuple[Encoder, Files]:
        """Call `fit(features, checkpoint)`. Returns the encoder after it, and the files it made.

        `method` is any JSON that tells this training from others, and names its checkpoint.
        """
        source = self.source if isinstance(self.source, str) else self.source.id
        method = [source, self.weights, method]
        if self.weights == "frozen":
            encoder = self._encoder(run)
            run.encoded("Encoding the frames", operations, encoder)
            checkpoint_file = run.checkpoint([encoder.id, method], operations)
            with _seeded(run.seed):
                files = fit(
                    StoredFeatures(encoder, operations, dropout=self.dropout), checkpoint_file
                )
            erase(checkpoint_file)
            return encoder, files

        checkpoint_file = run.checkpoint(method, operations)
        made = checkpoint_file.with_suffix(".files")  # kept in case the encoder is found cached

        def tune() -> Network:
            with _seeded(run.seed):
                network = self._network(run)
                features = TrainableFeatures(
                    network,
                    operations,
                    last_stage_only=self.weights == "last-stage",
                    batch_statistics=self.batch_statistics or self.weights == "untrained",
                )
                files = fit(features, checkpoint_file)
            erase(made)
            with atomically(made) as draft:
                draft.mkdir()
                for name, data in files.items():
                    (draft / name).write_bytes(data)
            return network.eval()

        encoder = run.cached_encoder(checkpoint_file, tune)
        return encoder, {file.name: file.read_bytes() for file in sorted(made.iterdir())}

    def _encoder(self, run: Run) -> Encoder:
        if isinstance(self.source, Encoder):
            return self.source
        return run.stock if self.source == LIBRARY_BACKBONE else stock_encoder(self.source)

    def _network(self, run: Run) -> Network:
        if self.weights == "untrained" and isinstance(self.source, str):
            own = self.source == LIBRARY_BACKBONE
            return Network(run.stock.architecture if own else self.source)
        return Network.of(self._encoder(run))


def is_shortened(weights: WeightsSetting) -> bool:
    """Whether the choice is left to a computer that would need hours to tune the backbone."""
    return weights == "auto" and not has_gpu()


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Seed weight initialisation without disturbing the caller's random numbers."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


def _before_last_stage(network: Network) -> list[nn.Module]:
    """The innermost modules up to the last change of resolution: conv1 to conv4 of a ResNet."""
    backbone = network.backbone
    leaves = [module for module in backbone.modules() if not any(True for _ in module.children())]
    last_kept = list(backbone.get_submodule(backbone.feature_info[-2]["module"]).modules())[-1]
    return leaves[: leaves.index(last_kept) + 1]
