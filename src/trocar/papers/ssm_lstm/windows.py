"""Learning from short windows of whole operations (Ban et al., IV-4)."""

from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from trocar.encoder.export import to_onnx
from trocar.encoder.runtime import load_onnx
from trocar.papers.ssm_lstm.inference import Feedback
from trocar.papers.ssm_lstm.losses import lagged_cross_entropy
from trocar.papers.ssm_lstm.network import PhaseLstm, SsmLstm
from trocar.papers.ssm_lstm.settings import UNITS
from trocar.papers.ssm_lstm.statistics import Statistics
from trocar.training.arrays import Floats
from trocar.training.sequences import StepSequence

_OPERATIONS_AT_ONCE = 64


class WindowLearner(nn.Module):
    """One LSTM of an SsmLstm, with a record of its statistics, states and outputs at every step.

    The record is refreshed once an epoch and carries no gradient. It lets the LSTM learn from
    short windows in any order, each starting from the state that the whole operation gave.
    """

    statistics: Tensor
    states: Tensor
    probabilities: Tensor

    def __init__(self, sequence: StepSequence, network: SsmLstm, *, acausal: bool) -> None:
        super().__init__()
        self._sequence, self._kinds, self._hmm = sequence, network.kinds, network.hmm
        self._window = network.window
        self.lstm = cast(PhaseLstm, network.passes[acausal])
        steps, width = len(sequence.frames), Statistics(self._kinds, self._hmm).width
        self.register_buffer("statistics", torch.zeros(steps, width * (2 if acausal else 1)))
        self.register_buffer("states", torch.zeros(steps, 2, UNITS))
        self.register_buffer("probabilities", torch.zeros(steps, len(self._hmm.start)))

    def loss(
        self, vectors: Tensor, steps: Tensor, classes: Tensor, *, lag_weight: float | Tensor
    ) -> Tensor:
        inputs = torch.cat([vectors, self.statistics[steps]], dim=-1)
        outputs, _ = self.lstm(inputs, self.states[steps[:, 0]])
        previous = self.probabilities[steps]
        return lagged_cross_entropy(outputs, classes, previous=previous, lag_weight=lag_weight)

    def exported(self) -> bytes:
        example = [torch.zeros(1, 1, self.lstm.lstm.input_size), torch.zeros(1, 2, UNITS)]
        return to_onnx(self.lstm, inputs=example, free_axes={0: [0, 1], 1: [0]})

    def refresh(self, vectors: Floats, *, first_pass: Floats | None = None) -> Floats:
        """Run algorithm 1 through every operation, record it, and return the probabilities.

        An acausal network also needs the probabilities of the causal `first_pass`.
        """
        lstm, edges = load_onnx(self.exported()), self._sequence.edges
        record = self.statistics, self.states, self.probabilities
        statistics, states, probabilities = (
            np.zeros(buffer.shape, dtype=np.float32) for buffer in record
        )
        given = 0
        if first_pass is not None:
            summarise = Statistics(self._kinds, self._hmm)
            given = summarise.width
            operations = np.split(first_pass, edges[1:-1])
            statistics[:, :given] = np.concatenate([summarise.acausal(op) for op in operations])

        by_length = np.argsort(np.diff(edges))
        for start in range(0, len(by_length), _OPERATIONS_AT_ONCE):
            group = by_length[start : start + _OPERATIONS_AT_ONCE]
            firsts, stops = edges[group], edges[group + 1]
            feedback = Feedback(
                lstm, kinds=self._kinds, hmm=self._hmm, window=self._window, operations=len(group)
            )
            for offset in range((stops - firsts).max()):
                running, steps = firsts + offset < stops, np.minimum(firsts + offset, stops - 1)
                kept = steps[running]
                statistics[kept, given:] = feedback.summary[running]
                states[kept] = feedback.state[running]
                inputs = [vectors[self._sequence.frames[steps]], statistics[steps, :given]]
                probabilities[kept] = feedback.step(np.concatenate(inputs, axis=1))[running]

        for buffer, values in zip(record, (statistics, states, probabilities), strict=True):
            buffer.copy_(torch.from_numpy(values))
        return probabilities
