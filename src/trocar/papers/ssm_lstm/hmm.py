"""A hidden Markov model over phases, whose evidence is a classifier's probabilities."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from trocar.timeline import UNLABELLED
from trocar.training.arrays import Probabilities, normalised

_LEAST_EVIDENCE = 1e-12  # a probability that rounded to 0 must not rule a phase out for good


@dataclass(frozen=True)
class Hmm:
    """The start and transition probabilities, with filtering, smoothing and Viterbi decoding."""

    start: NDArray[np.float64]  # (phase,)
    transitions: NDArray[np.float64]  # (from, to); each row sums to 1

    @classmethod
    def counted(
        cls, sequences: Iterable[NDArray[np.int64]], *, phases: int, pseudo_count: float = 0.1
    ) -> Self:
        """An HMM counted from each operation's class at every step, skipping unlabelled ones."""
        start = np.full(phases, pseudo_count)
        transitions = np.full((phases, phases), pseudo_count)
        for classes in sequences:
            labelled = classes[classes != UNLABELLED]
            start[labelled[:1]] += 1
            np.add.at(transitions, (labelled[:-1], labelled[1:]), 1)
        return cls(start / start.sum(), normalised(transitions))

    def update(self, belief: Probabilities | None, evidence: Probabilities) -> Probabilities:
        """The filter's belief after one more step; None before the first. Takes batches too."""
        expected = self.start if belief is None else belief @ self.transitions
        return normalised(expected * (evidence + _LEAST_EVIDENCE))

    def filter(self, evidence: Probabilities) -> Probabilities:
        """The probability of each phase at each step, given that step and earlier ones."""
        beliefs = np.empty(evidence.shape)
        for step, now in enumerate(evidence):
            beliefs[step] = self.update(beliefs[step - 1] if step else None, now)
        return beliefs

    def posterior(self, evidence: Probabilities) -> Probabilities:
        """The probability of each phase at each step, given every step."""
        later = np.ones(evidence.shape)
        for step in range(len(evidence) - 1, 0, -1):
            fit = self.transitions @ (later[step] * (evidence[step] + _LEAST_EVIDENCE))
            later[step - 1] = fit / fit.sum()
        return normalised(self.filter(evidence) * later)

    def viterbi(self, evidence: Probabilities) -> NDArray[np.int64]:
        """The most probable sequence of phases."""
        fits, moves = np.log(evidence + _LEAST_EVIDENCE), np.log(self.transitions)
        came_from = np.zeros(evidence.shape, dtype=np.int64)
        best = np.log(self.start) + fits[0]
        for step in range(1, len(evidence)):
            ways = best[:, None] + moves
            came_from[step] = ways.argmax(0)
            best = ways.max(0) + fits[step]
        path = np.full(len(evidence), best.argmax())
        for step in range(len(evidence) - 1, 0, -1):
            path[step - 1] = came_from[step, path[step]]
        return path
