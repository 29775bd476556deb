"""The context classifier, and its training."""

import torch
from torch import Tensor, nn

from trocar.encoder.export import to_onnx
from trocar.training.arrays import Floats, Integers

_MEMBERS, _WIDTH = 3, 80
_BATCH = 128
_LEARNING_RATE = 5e-3
_SPARSITY = 1e-4 / _MEMBERS
_NOISE, _JITTER, _DROPOUT = 1.5, 0.2, 0.3


class ContextNetwork(nn.Module):
    """An ensemble of small MLPs that share one input matrix. It returns their mean logits."""

    centre: Tensor
    spread: Tensor
    gain: Tensor

    def __init__(self, appearance: Tensor, rest: Tensor, *, stages: int) -> None:
        """The inputs are standardised by the statistics of these training examples."""
        super().__init__()
        self.register_buffer("centre", rest.mean(0))
        self.register_buffer("spread", rest.std(0, correction=0) + 0.1)
        self.register_buffer("gain", 1 / (appearance[:, 0].square().mean().sqrt() + 1e-3))
        self.hidden = nn.Linear(appearance[0].numel() + rest.shape[1], _MEMBERS * _WIDTH)
        self.heads = nn.ModuleList(
            nn.Sequential(
                nn.ReLU(),
                nn.Dropout(_DROPOUT),
                nn.Linear(_WIDTH, _WIDTH),
                nn.ReLU(),
                nn.Linear(_WIDTH, stages),
            )
            for _ in range(_MEMBERS)
        )

    def members(self, appearance: Tensor, rest: Tensor) -> Tensor:
        """Scores, shaped (member, frame, stage)."""
        inputs = torch.cat(
            [appearance.flatten(1) * self.gain, (rest - self.centre) / self.spread], 1
        )
        parts = self.hidden(inputs).split(_WIDTH, 1)
        return torch.stack([head(part) for head, part in zip(self.heads, parts, strict=True)])

    def forward(self, appearance: Tensor, rest: Tensor) -> Tensor:
        return self.members(appearance, rest).mean(0)

    def scores(self, appearance: Floats, rest: Floats) -> Floats:
        with torch.no_grad():
            return self.forward(torch.from_numpy(appearance), torch.from_numpy(rest)).numpy()

    def exported(self) -> bytes:
        rest = self.centre.expand(2, -1)
        appearance = torch.zeros(2, self.hidden.in_features - rest.shape[1])
        return to_onnx(self, inputs=[appearance, rest], free_axes={0: [0], 1: [0]})


def train_context(
    examples: tuple[Floats, Floats],
    targets: Integers,
    *,
    stages: int,
    steps: int,
    seed: int,
) -> ContextNetwork:
    """Train on the CPU, where so small a network is quickest.

    A tuned encoder separates its training operations far better than new ones. Noise and dropout on
    the appearance inputs therefore force the network to use its context.
    """
    appearance, rest, truth = map(torch.from_numpy, (*examples, targets))
    torch.manual_seed(seed)
    network = ContextNetwork(appearance, rest, stages=stages)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    _, windows, directions = appearance.shape
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = _LEARNING_RATE * (1 - step / steps)
        batch = torch.randint(len(truth), (_BATCH,))
        shown = appearance[batch] * nn.functional.dropout(torch.ones(_BATCH, windows, 1), 0.2)
        shown += torch.randn(_BATCH, 1, directions) * (_NOISE / network.gain)
        jitter = torch.randn(_BATCH, rest.shape[1]) * (_JITTER * network.spread)
        scores = network.members(shown, rest[batch] + jitter).flatten(0, 1)
        optimiser.zero_grad()
        loss = nn.functional.cross_entropy(scores, truth[batch].repeat(_MEMBERS))
        (loss + _SPARSITY * network.hidden.weight.abs().sum()).backward()
        optimiser.step()
    return network.eval()
