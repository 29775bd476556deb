"""The networks of Ban et al.: an LSTM, and the loop that feeds its statistics back to it."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from trocar.papers.ssm_lstm.hmm import Hmm
from trocar.papers.ssm_lstm.settings import UNITS
from trocar.papers.ssm_lstm.statistics import KINDS, Kind, Statistics
from trocar.training.arrays import Floats
from trocar.training.modules import Standardise


class PhaseLstm(nn.Module):
    """An LSTM and a linear classifier. Its input is a frame's features, then any statistics."""

    def __init__(self, inputs: int, phases: int) -> None:
        super().__init__()
        self.standardise = Standardise(inputs)
        self.lstm = nn.LSTM(inputs, UNITS, batch_first=True)
        self.head = nn.Linear(UNITS, phases)

    def forward(self, inputs: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Log-probabilities for (window, step, input), and the next state, (window, 2, unit)."""
        state = inputs.new_zeros(len(inputs), 2, UNITS) if state is None else state
        before = state[None, :, 0].contiguous(), state[None, :, 1].contiguous()
        outputs, (hidden, cell) = self.lstm(self.standardise(inputs), before)
        return self.head(outputs).log_softmax(-1), torch.stack([hidden[0], cell[0]], dim=1)


class SsmLstm(nn.Module):
    """The SSM-LSTM: features, (operation, step, channel), to log-probabilities of the phases.

    With no `statistics` it is a plain LSTM. With a `window` the LSTM sees only that many steps.
    `acausal` adds the second pass of III-B4. The HMM is the buffers `start` and `transitions`,
    which begin uniform. No gradient passes through the statistics.
    """

    start: Tensor
    transitions: Tensor

    def __init__(
        self,
        channels: int,
        phases: int,
        *,
        statistics: Sequence[Kind] = KINDS,
        acausal: bool = False,
        window: int | None = None,
    ) -> None:
        super().__init__()
        self.kinds, self.window = list(statistics), window
        self.register_buffer("start", torch.ones(phases).double() / phases)
        self.register_buffer("transitions", torch.ones(phases, phases).double() / phases)
        spread = torch.from_numpy(Statistics(self.kinds, self.hmm).spread)
        self.passes = nn.ModuleList()  # the causal LSTM, then the acausal one
        for count in (1, 2) if acausal and statistics else (1,):
            lstm = PhaseLstm(channels + count * len(spread), phases)
            lstm.standardise.spread[channels:] = spread.repeat(count)
            self.passes.append(lstm)

    @property
    def hmm(self) -> Hmm:
        return Hmm(self.start.double().cpu().numpy(), self.transitions.double().cpu().numpy())

    def forward(self, features: Tensor, *, offline: bool = False) -> Tensor:
        """Log-probabilities, (operation, step, phase), before smoothing.

        Each step's rest on that step and earlier ones, unless `offline` asks for the second pass.
        """
        outputs = self._run(self.passes[0], features)
        if offline and len(self.passes) > 1:
            statistics, first_pass = Statistics(self.kinds, self.hmm), _probabilities(outputs)
            acausal = features.new_tensor(np.stack([statistics.acausal(op) for op in first_pass]))
            outputs = self._run(self.passes[1], torch.cat([features, acausal], dim=-1))
        return outputs

    def smooth(self, log_probabilities: Tensor, *, offline: bool = False) -> Tensor:
        """The HMM's probabilities (IV-5), given the steps so far, or `offline` all of them."""
        smoother = self.hmm.posterior if offline else self.hmm.filter
        smoothed = [smoother(operation) for operation in _probabilities(log_probabilities)]
        return log_probabilities.new_tensor(np.stack(smoothed))

    def _run(self, lstm: nn.Module, inputs: Tensor) -> Tensor:
        """Algorithm 1."""
        statistics = Statistics(self.kinds, self.hmm)
        summary, state = inputs.new_zeros(len(inputs), statistics.width), None
        seen, outputs = [], []
        for now in inputs.unbind(1):
            seen.append(torch.cat([now, summary], dim=1))
            if self.window is None:
                output, state = lstm(seen[-1][:, None], state)
            else:
                output, _ = lstm(torch.stack(seen[-self.window :], dim=1))
            outputs.append(output[:, -1])
            summary = inputs.new_tensor(statistics.update(_probabilities(outputs[-1])))
        return torch.stack(outputs, dim=1)


def _probabilities(log_probabilities: Tensor) -> Floats:
    return log_probabilities.detach().float().exp().cpu().numpy()
