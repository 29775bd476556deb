"""Long-term sufficient statistics of a stream of phase probabilities (Ban et al., III-B).

Each has a causal form, kept up step by step at constant cost for a batch of operations, and an
acausal form that reads one whole operation. Before the first step, every causal form is zero.
"""

from collections.abc import Sequence
from typing import Literal, Protocol, get_args

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from trocar.papers.ssm_lstm.hmm import Hmm
from trocar.training.arrays import Floats, Probabilities

Kind = Literal["hmm", "csl", "gabor"]
KINDS: tuple[Kind, ...] = get_args(Kind)

CSL_LEVELS = np.array([0.25, 0.5, 1.0], dtype=np.float32)
GABOR_WIDTHS = np.linspace(10, 30, 10)  # in steps
_GABOR_CUT_WIDTHS = 3
_GABOR_WAVELENGTH_WIDTHS = 4
_GABOR_REACH = int(_GABOR_CUT_WIDTHS * GABOR_WIDTHS[-1])


class Statistic(Protocol):
    """One kind of statistic."""

    per_phase: int  # how many values it gives for each phase
    spread: float  # the LSTM divides them by this

    def update(self, probabilities: Probabilities) -> Probabilities:
        """The causal values, (operation, value), after one more step of (operation, phase)."""

    def acausal(self, probabilities: Probabilities) -> Probabilities:
        """The acausal values, (step, value), from one operation's (step, phase)."""


class HmmFilter:
    """The belief of a hidden Markov model. Acausally, its forward-backward posterior."""

    per_phase = 1
    spread = 1.0

    def __init__(self, hmm: Hmm) -> None:
        self._hmm = hmm
        self._belief: Probabilities | None = None

    def update(self, probabilities: Probabilities) -> Probabilities:
        self._belief = self._hmm.update(self._belief, probabilities)
        return self._belief

    def acausal(self, probabilities: Probabilities) -> Probabilities:
        return self._hmm.posterior(probabilities)


class CumulativeLikelihood:
    """Eq. 1: log(1 + the steps at which a phase was likely). Acausally, those still to come."""

    per_phase = len(CSL_LEVELS)
    # Its values reach 8. At full size the LSTM leans on them, since in training they are seldom
    # wrong, and then cannot recover from a mistake in use.
    spread = 5.0

    def __init__(self) -> None:
        self._counts: NDArray[np.float64] = np.zeros(())

    def update(self, probabilities: Probabilities) -> Probabilities:
        self._counts = self._counts + self._likely(probabilities)
        return np.log1p(self._counts)

    def acausal(self, probabilities: Probabilities) -> Probabilities:
        so_far = self._likely(probabilities).cumsum(0, dtype=np.float64)
        to_come: Probabilities = so_far[-1] - so_far
        return np.log1p(to_come)

    @staticmethod
    def _likely(probabilities: Probabilities) -> NDArray[np.bool_]:
        thresholds = CSL_LEVELS[:, None] * probabilities.max(-1)[:, None, None]
        likely: NDArray[np.bool_] = probabilities[:, None] >= thresholds
        return likely.reshape(len(probabilities), -1)


class GaborBank:
    """Both components of Gabor filters along time: one-sided, or acausally two-sided."""

    per_phase = 2 * len(GABOR_WIDTHS)
    spread = 1.0

    def __init__(self) -> None:
        self._kernels = _gabor_kernels(np.arange(_GABOR_REACH + 1))
        self._recent: Floats | None = None  # (operation, steps ago, phase)

    def update(self, probabilities: Probabilities) -> Probabilities:
        operations, phases = probabilities.shape
        if self._recent is None:
            self._recent = np.zeros((operations, _GABOR_REACH + 1, phases), dtype=np.float32)
        self._recent[:, 1:] = self._recent[:, :-1]
        self._recent[:, 0] = probabilities
        return (self._kernels @ self._recent).reshape(operations, -1)

    def acausal(self, probabilities: Probabilities) -> Probabilities:
        kernels = _gabor_kernels(np.arange(_GABOR_REACH, -_GABOR_REACH - 1, -1))
        padded = np.pad(probabilities.astype(np.float32), ((_GABOR_REACH, _GABOR_REACH), (0, 0)))
        around = sliding_window_view(padded, kernels.shape[1], axis=0).swapaxes(1, 2)
        responses: Floats = (kernels @ around).reshape(len(probabilities), -1)
        return responses


class Statistics:
    """The chosen kinds of statistic, concatenated. With none, the width is 0."""

    def __init__(self, kinds: Sequence[Kind], hmm: Hmm) -> None:
        every: dict[Kind, Statistic] = {
            "hmm": HmmFilter(hmm),
            "csl": CumulativeLikelihood(),
            "gabor": GaborBank(),
        }
        self._parts = [every[kind] for kind in kinds]
        self.spread = np.array(
            [part.spread for part in self._parts for _ in range(part.per_phase * len(hmm.start))]
        )
        self.width = len(self.spread)

    def update(self, probabilities: Probabilities) -> Floats:
        return _concatenated(
            [part.update(probabilities) for part in self._parts], len(probabilities)
        )

    def acausal(self, probabilities: Probabilities) -> Floats:
        return _concatenated(
            [part.acausal(probabilities) for part in self._parts], len(probabilities)
        )


def _concatenated(parts: Sequence[Probabilities], rows: int) -> Floats:
    return np.concatenate([np.empty((rows, 0)), *parts], axis=1, dtype=np.float32)


def _gabor_kernels(steps_ago: NDArray[np.int64]) -> Floats:
    """Cosine kernels and then sine kernels, as (kernel, step). Each envelope sums to 1."""
    in_widths = steps_ago / GABOR_WIDTHS[:, None]
    envelopes = np.exp(-(in_widths**2) / 2) * (abs(in_widths) <= _GABOR_CUT_WIDTHS + 1e-9)
    waves = envelopes * np.exp(2j * np.pi * in_widths / _GABOR_WAVELENGTH_WIDTHS)
    waves /= envelopes.sum(1, keepdims=True)
    return np.concatenate([waves.real, waves.imag], dtype=np.float32)
