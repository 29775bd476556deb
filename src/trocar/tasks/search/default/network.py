"""The default recipe's temporal network: dilated convolutions that look both ways."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from trocar.tasks.search.default.inference import CUES

PARTS = 5  # a label's span is learnt as this many classes, from its start to its end

_WIDTH = 64
_DILATIONS = (1, 2, 4, 8, 16, 32)
_EMBEDDING_SIZE = 16
_DROPOUT = 0.1


class StepNetwork(nn.Module):
    """A residual TCN over concatenated windows of any lengths, masked so that none sees another."""

    def __init__(self, inputs: int, *, classes: int) -> None:
        super().__init__()
        self.entry = nn.Linear(inputs, _WIDTH)
        self.cues = nn.Linear(CUES, _WIDTH)
        self.norms = nn.ModuleList(nn.LayerNorm(_WIDTH) for _ in _DILATIONS)
        self.kernels = nn.ModuleList(nn.Linear(3 * _WIDTH, _WIDTH) for _ in _DILATIONS)
        self.last_norm = nn.LayerNorm(_WIDTH)
        self.embed = nn.Linear(_WIDTH, _EMBEDDING_SIZE)
        self.classify = nn.Linear(_WIDTH, classes * PARTS)

    def forward(
        self, steps: Tensor, cues: Tensor, windows: Tensor, dropout: torch.Generator | None = None
    ) -> tuple[Tensor, Tensor]:
        """Each step's unit embedding, and its scores by class and part. `windows` count from 1.

        Members train side by side, so each draws its `dropout` from a generator of its own.
        """
        state = self.entry(steps) + self.cues(cues)
        for reach, norm, kernel in zip(_DILATIONS, self.norms, self.kernels, strict=True):
            here = norm(state)
            around = functional.pad(here, (0, 0, reach, reach))
            owners = functional.pad(windows, (reach, reach))
            before = around[: -2 * reach] * (owners[: -2 * reach] == windows)[:, None]
            after = around[2 * reach :] * (owners[2 * reach :] == windows)[:, None]
            change = kernel(torch.cat([before, here, after], 1)).relu()
            if dropout is not None:
                kept = torch.rand(change.shape, generator=dropout) > _DROPOUT
                change = change * kept / (1 - _DROPOUT)
            state = state + change
        state = self.last_norm(state)
        return functional.normalize(self.embed(state), dim=1), self.classify(state)


class Ensemble(nn.Module):
    """Several networks with their embeddings concatenated, which averages their cosines."""

    def __init__(self, members: Sequence[StepNetwork]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)

    def forward(self, steps: Tensor, cues: Tensor) -> Tensor:
        embeddings = [member(steps, cues, _one_window(steps))[0] for member in self.members]
        return functional.normalize(torch.cat(embeddings, 1), dim=1)

    def probabilities(self, steps: Tensor, cues: Tensor) -> Tensor:
        scores = [member(steps, cues, _one_window(steps))[1] for member in self.members]
        return torch.stack(scores).softmax(2).mean(0).reshape(len(steps), -1, PARTS).sum(2)


def _one_window(steps: Tensor) -> Tensor:
    return torch.ones_like(steps[:, 0])
