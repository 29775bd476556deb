"""The network of Ban et al."""

import torch
from torch import Tensor, nn

from trocar.papers.ssm_lstm.settings import UNITS


class SsmLstm(nn.Module):
    """An LSTM and a linear classifier. Its input is a frame's features, then the statistics."""

    def __init__(self, inputs: int, phases: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, UNITS, batch_first=True)
        self.head = nn.Linear(UNITS, phases)

    def forward(self, inputs: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """Log-probabilities for (window, step, input), and the next state, (window, 2, unit)."""
        before = state[None, :, 0].contiguous(), state[None, :, 1].contiguous()
        outputs, (hidden, cell) = self.lstm(inputs, before)
        return self.head(outputs).log_softmax(-1), torch.stack([hidden[0], cell[0]], dim=1)
