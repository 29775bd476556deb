"""An LSTM beside a causal TCN, fused into one descriptor. Equations are those of Kumar et al."""

from typing import Literal

import torch
from torch import Tensor, nn

Pooling = Literal["adaptive", "mean", "max"]
Temporal = Literal["hybrid", "lstm", "none"]

WIDTH = 512


class Lstm(nn.Module):
    """Eq. 1 to 6, over (clip, frame, channel). Each gate's recurrent weights start orthogonal."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(width, width, batch_first=True)
        for gate in self.lstm.get_parameter("weight_hh_l0").data.chunk(4):
            nn.init.orthogonal_(gate)

    def forward(self, features: Tensor) -> Tensor:
        states: Tensor = self.lstm(features)[0]
        return states


class CausalTcn(nn.Module):
    """Convolutions of width 3 over the present and past, projected back to the input's width."""

    def __init__(self, width: int, *, layers: int = 5, kernels: int = 64) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        for inputs in [width] + [kernels] * (layers - 1):
            convolution = _he_initialised(nn.Conv1d(inputs, kernels, 3))
            self.layers.extend([nn.ConstantPad1d((2, 0), 0.0), convolution, nn.ReLU()])
        self.layers.append(_he_initialised(nn.Conv1d(kernels, width, 1)))

    def forward(self, features: Tensor) -> Tensor:
        outputs: Tensor = self.layers(features.transpose(1, 2))
        return outputs.transpose(1, 2)


class TemporalFusion(nn.Module):
    """Eq. 7 and 8: a mean over frames with a learnt weight for each frame and channel."""

    def __init__(self, frames: int, width: int, pooling: Pooling = "adaptive") -> None:
        super().__init__()
        self.pooling = pooling
        self.weights = nn.Parameter(torch.ones(frames, width), requires_grad=pooling == "adaptive")

    def forward(self, states: Tensor) -> Tensor:
        return states.amax(1) if self.pooling == "max" else (states * self.weights).mean(1)


class HybridFusion(nn.Module):
    """Eq. 9: every branch through one shared matrix, times its own weights, side by side."""

    def __init__(self, width: int, *, branches: int = 2, adaptive: bool = True) -> None:
        super().__init__()
        self.shared = nn.Linear(width, width // branches)
        self.weights = nn.Parameter(torch.ones(branches, width // branches), requires_grad=adaptive)

    def forward(self, pooled: Tensor) -> Tensor:
        """From (clip, branch, channel)."""
        fused: Tensor = self.shared(pooled) * self.weights
        return fused.flatten(1)


class HybridNetwork(nn.Module):
    """Frame features, as (clip, frame, channel), to a descriptor for each clip.

    With no temporal model, the descriptor is the mean of the frames' features.
    """

    def __init__(
        self,
        channels: int,
        *,
        frames: int,
        width: int = WIDTH,
        pooling: Pooling = "adaptive",
        temporal: Temporal = "hybrid",
    ) -> None:
        super().__init__()
        kinds = [Lstm, CausalTcn][: {"hybrid": 2, "lstm": 1, "none": 0}[temporal]]
        self.width = width if kinds else channels
        self.narrow = nn.Identity() if channels == self.width else nn.Linear(channels, width)
        self.branches = nn.ModuleList(kind(width) for kind in kinds)
        self.pools = nn.ModuleList(TemporalFusion(frames, width, pooling) for _ in kinds)
        if kinds:
            self.fusion = HybridFusion(width, branches=len(kinds), adaptive=pooling == "adaptive")

    def forward(self, features: Tensor) -> Tensor:
        return self.fuse(self.states(features)) if self.branches else features.mean(1)

    def states(self, features: Tensor) -> list[Tensor]:
        """Each branch's output at every frame, which rests on that frame and earlier ones."""
        narrowed = self.narrow(features)
        return [branch(narrowed) for branch in self.branches]

    def fuse(self, states: list[Tensor]) -> Tensor:
        pooled = [pool(branch) for pool, branch in zip(self.pools, states, strict=True)]
        descriptors: Tensor = self.fusion(torch.stack(pooled, 1))
        return descriptors


def _he_initialised(convolution: nn.Conv1d) -> nn.Conv1d:
    nn.init.kaiming_normal_(convolution.weight, nonlinearity="relu")
    nn.init.zeros_(convolution.get_parameter("bias"))
    return convolution
