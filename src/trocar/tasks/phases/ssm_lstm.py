"""The LSTM of Ban et al., and the memory that lets it learn from short windows in any order."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from trocar.encoder.export import to_onnx
from trocar.encoder.runtime import load_onnx
from trocar.papers.ssm_lstm.hmm import Hmm
from trocar.papers.ssm_lstm.statistics import Kind, Statistics
from trocar.tasks.phases.paper import UNITS, Feedback
from trocar.tasks.phases.paper_steps import Course, Vectors
from trocar.timeline import UNLABELLED

_OPERATIONS_AT_ONCE = 64


class PhaseLstm(nn.Module):
    def __init__(self, inputs: int, phases: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, UNITS, batch_first=True)
        self.head = nn.Linear(UNITS, phases)

    def forward(self, inputs: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """Log-probabilities for (window, step, input), and the (window, 2, unit) state after."""
        before = state[None, :, 0].contiguous(), state[None, :, 1].contiguous()
        outputs, (hidden, cell) = self.lstm(inputs, before)
        return self.head(outputs).log_softmax(-1), torch.stack([hidden[0], cell[0]], dim=1)

    def exported(self) -> bytes:
        example = [torch.zeros(1, 1, self.lstm.input_size), torch.zeros(1, 2, UNITS)]
        return to_onnx(self, inputs=example, free_axes={0: [0], 1: [0]})


class SsmLstm(nn.Module):
    """A PhaseLstm, with what it saw and said at every training step when it was last run whole.

    That memory is data, so the statistics carry no gradient. An acausal one is also given the
    acausal statistics of a first pass.
    """

    statistics: Tensor
    states: Tensor
    probabilities: Tensor

    def __init__(
        self, course: Course, *, channels: int, kinds: Sequence[Kind], hmm: Hmm, acausal: bool
    ) -> None:
        super().__init__()
        self._course, self._kinds, self._hmm = course, kinds, hmm
        steps, phases = len(course.frames), len(hmm.start)
        width = Statistics(kinds, hmm).width * (2 if acausal else 1)
        self.network = PhaseLstm(channels + width, phases)
        self.register_buffer("statistics", torch.zeros(steps, width))
        self.register_buffer("states", torch.zeros(steps, 2, UNITS))
        self.register_buffer("probabilities", torch.zeros(steps, phases))

    def forward(
        self, vectors: Tensor, steps: Tensor, classes: Tensor, *, lag_weight: float | Tensor
    ) -> Tensor:
        """The loss of some windows: cross-entropy, and the distance from what is remembered."""
        inputs = torch.cat([vectors, self.statistics[steps]], dim=-1)
        log_probabilities, _ = self.network(inputs, self.states[steps[:, 0]])
        surprise = nn.functional.nll_loss(
            log_probabilities.flatten(0, 1), classes.flatten(), ignore_index=UNLABELLED
        )
        moved: Tensor = (log_probabilities.exp() - self.probabilities[steps]).square().sum(-1)
        return surprise + lag_weight * moved.mean()

    def remember(self, vectors: Vectors, *, first_pass: Vectors | None = None) -> Vectors:
        """Run through every operation as in use, from each frame's vector. Gives the outputs."""
        lstm, edges = load_onnx(self.network.exported()), self._course.edges
        statistics, states, probabilities = (
            np.zeros(buffer.shape, dtype=np.float32) for buffer in self._memory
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
            feedback = Feedback(lstm, kinds=self._kinds, hmm=self._hmm, operations=len(group))
            for offset in range((stops - firsts).max()):
                running, steps = firsts + offset < stops, np.minimum(firsts + offset, stops - 1)
                kept = steps[running]
                statistics[kept, given:] = feedback.summary[running]
                states[kept] = feedback.state[running]
                inputs = [vectors[self._course.frames[steps]], statistics[steps, :given]]
                probabilities[kept] = feedback.step(np.concatenate(inputs, axis=1))[running]

        for buffer, values in zip(self._memory, (statistics, states, probabilities), strict=True):
            buffer.copy_(torch.from_numpy(values))
        return probabilities

    @property
    def _memory(self) -> tuple[Tensor, Tensor, Tensor]:
        return self.statistics, self.states, self.probabilities
