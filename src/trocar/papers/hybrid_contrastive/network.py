"""The networks of Kumar et al.: an LSTM beside a causal TCN, fused into one descriptor."""

import torch
from torch import Tensor, nn

from trocar.papers.hybrid_contrastive.settings import Pooling, Temporal
from trocar.training.modules import Standardise

WIDTH = 512


class Lstm(nn.Module):
    """The LSTM branch, eq. 1 to 6. Each gate's recurrent weights start orthogonal."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(width, width, batch_first=True)
        for gate in self.lstm.get_parameter("weight_hh_l0").data.chunk(4):
            nn.init.orthogonal_(gate)

    def forward(self, features: Tensor) -> Tensor:
        states: Tensor = self.lstm(features)[0]
        return states


class CausalTcn(nn.Module):
    """The TCN branch: causal convolutions of width 3, projected back to the input's width."""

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
    """Adaptive pooling, eq. 7 and 8: a mean over frames, weighted by frame and channel."""

    def __init__(self, frames: int, width: int, pooling: Pooling = "adaptive") -> None:
        super().__init__()
        self.pooling = pooling
        self.weights = nn.Parameter(torch.ones(frames, width), requires_grad=pooling == "adaptive")

    def forward(self, states: Tensor) -> Tensor:
        return states.amax(1) if self.pooling == "max" else (states * self.weights).mean(1)


class HybridFusion(nn.Module):
    """Branch fusion, eq. 9: one shared matrix, a weight vector a branch, and concatenation."""

    def __init__(self, width: int, *, branches: int = 2, adaptive: bool = True) -> None:
        super().__init__()
        self.shared = nn.Linear(width, width // branches)
        self.weights = nn.Parameter(torch.ones(branches, width // branches), requires_grad=adaptive)

    def forward(self, pooled: Tensor) -> Tensor:
        """From (clip, branch, channel)."""
        fused: Tensor = self.shared(pooled) * self.weights
        return fused.flatten(1)


class HybridNetwork(nn.Module):
    """The whole network: frame features, (clip, frame, channel), to a descriptor a clip.

    With no temporal model, the descriptor is the mean of the frames' features.
    """

    def __init__(
        self,
        channels: int,
        *,
        frames: int = 24,
        width: int = WIDTH,
        pooling: Pooling = "adaptive",
        temporal: Temporal = "hybrid",
    ) -> None:
        super().__init__()
        kinds = [Lstm, CausalTcn][: {"hybrid": 2, "lstm": 1, "none": 0}[temporal]]
        self.width = width if kinds else channels
        self.standardise = Standardise(channels)
        self.narrow = nn.Identity() if channels == self.width else nn.Linear(channels, width)
        self.branches = nn.ModuleList(kind(width) for kind in kinds)
        self.pools = nn.ModuleList(TemporalFusion(frames, width, pooling) for _ in kinds)
        if kinds:
            self.fusion = HybridFusion(width, branches=len(kinds), adaptive=pooling == "adaptive")

    def forward(self, features: Tensor) -> Tensor:
        return self.fuse(self.states(features)) if self.branches else features.mean(1)

    def states(self, features: Tensor) -> list[Tensor]:
        """Each branch's output at every frame, which rests on that frame and earlier ones."""
        narrowed = self.narrow(self.standardise(features))
        return [branch(narrowed) for branch in self.branches]

    def fuse(self, states: list[Tensor]) -> Tensor:
        pooled = [pool(branch) for pool, branch in zip(self.pools, states, strict=True)]
        descriptors: Tensor = self.fusion(torch.stack(pooled, 1))
        return descriptors


class PhaseClassifier(nn.Module):
    """The phase model of eq. 17: a linear classifier of every frame, on each branch."""

    def __init__(self, network: HybridNetwork, phases: int) -> None:
        super().__init__()
        self.network = network
        self.heads = nn.ModuleList(nn.Linear(network.width, phases) for _ in network.branches)

    def forward(self, features: Tensor) -> Tensor:
        """Probabilities, (clip, frame, phase): the mean of the heads'."""
        return self.logits(self.network.states(features)).softmax(-1).mean(0)

    def logits(self, states: list[Tensor]) -> Tensor:
        """Shaped (branch, clip, frame, phase)."""
        return torch.stack([head(branch) for head, branch in zip(self.heads, states, strict=True)])


def _he_initialised(convolution: nn.Conv1d) -> nn.Conv1d:
    nn.init.kaiming_normal_(convolution.weight, nonlinearity="relu")
    nn.init.zeros_(convolution.get_parameter("bias"))
    return convolution
