"""Decoding with the order and durations of phases that the labels show.

A phase is a chain of stages, so that it is unlikely to end as soon as it has begun, and its start
may look unlike its end. Time is continuous: a longer wait between frames allows more change.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from trocar.timeline import Timeline

Doubles = NDArray[np.float64]

STAGES = 2
_ODD_ENDING = 0.01  # recordings are started late and cut short far more often than order is broken


@dataclass(frozen=True)
class Order:
    starts: Doubles  # (phase,): how many operations began with it
    moves: Doubles  # (from, to)
    ends: Doubles
    usual_s: Doubles  # its mean duration

    @classmethod
    def counted(cls, timelines: Iterable[Timeline], *, labels: Sequence[str]) -> Self:
        index = {label: number for number, label in enumerate(labels)}
        starts, ends, spans, total_s = np.zeros((4, len(labels)))
        moves = np.zeros((len(labels), len(labels)))
        for timeline in timelines:
            known = [span for span in timeline.joined() if span.label in index]
            phases = [index[span.label] for span in known]
            np.add.at(spans, phases, 1)
            np.add.at(total_s, phases, [span.duration_s for span in known])
            if len(set(phases)) > 1:  # a clip of one phase says nothing about order
                starts[phases[0]] += 1
                ends[phases[-1]] += 1
                for move in pairwise(phases):
                    moves[move] += 1
        usual_s = np.where(spans, total_s / spans.clip(1), total_s.sum() / spans.sum())
        return cls(starts, moves, ends, usual_s)


class Decoder:
    """Beliefs and evidence end in an axis of stages, phase by phase; any axes may come before."""

    def __init__(self, order: Order, *, leniency: float) -> None:
        """`leniency` is the count granted to a change of phase that the labels never show."""
        phases = len(order.starts)
        first, last = np.eye(STAGES)[[0, -1]]
        moves = (order.moves + leniency) * (1 - np.eye(phases))
        moves /= (moves.sum(1) + order.ends)[:, None]
        onwards = np.kron(np.eye(phases), np.eye(STAGES, k=1))
        self._jumps = onwards + np.kron(moves, np.outer(last, first))
        self._leaving_hz = np.repeat(STAGES / order.usual_s, STAGES)
        self._start = np.kron(order.starts, first) + _ODD_ENDING / STAGES
        self._end = np.kron(order.ends, last) + _ODD_ENDING / STAGES

    def update(self, belief: Doubles | None, evidence: Doubles, *, after_s: float) -> Doubles:
        """The belief after one more frame, from the one before it; None at the first."""
        if belief is None:
            return _shares(self._start * evidence)
        leaving = belief * self._leaving(after_s)
        return _shares((belief - leaving + leaving @ self._jumps) * evidence)

    def filter(self, evidence: Doubles, times_s: Doubles) -> Doubles:
        """The belief at each frame, given that frame and earlier ones."""
        beliefs, belief = np.empty_like(evidence), None
        for frame, after_s in enumerate(np.diff(times_s, prepend=0).tolist()):
            beliefs[frame] = belief = self.update(belief, evidence[frame], after_s=after_s)
        return beliefs

    def smooth(self, evidence: Doubles, times_s: Doubles) -> Doubles:
        """The belief at each frame, given every frame."""
        beliefs, later = self.filter(evidence, times_s), self._end
        for frame, after_s in reversed(list(enumerate(np.diff(times_s, prepend=0).tolist()))):
            beliefs[frame] *= later
            fit = later * evidence[frame]
            later = _shares(fit + self._leaving(after_s) * (fit @ self._jumps.T - fit))
        return _shares(beliefs)

    def _leaving(self, after_s: float) -> Doubles:
        # The odds grow with the wait, so that staying never becomes impossible.
        odds = self._leaving_hz * max(after_s, 1e-3)
        return odds / (1 + odds)


def by_phase(stages: NDArray[np.floating]) -> Doubles:
    """Probabilities of stages, summed into those of phases."""
    return np.asarray(stages.reshape(*stages.shape[:-1], -1, STAGES).sum(-1, dtype=np.float64))


def _shares(weights: Doubles) -> Doubles:
    shares: Doubles = weights / weights.sum(-1, keepdims=True)
    return shares
