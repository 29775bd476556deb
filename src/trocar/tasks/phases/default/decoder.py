"""The decoder: a continuous-time hidden Markov model, counted from the training labels.

A phase is a chain of two states, so it is unlikely to end as soon as it has begun, and its start
may look unlike its end. A longer gap between frames makes a transition more likely.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from trocar.tasks.phases.default.time_scales import MOST_PACES
from trocar.timeline import Timeline
from trocar.training.arrays import Doubles, normalised

STAGES = 2
_END_PSEUDOCOUNT = 0.01  # a recording may start or stop in any phase


@dataclass(frozen=True)
class TransitionCounts:
    """The order and durations of phases in the training labels."""

    starts: Doubles  # (phase,): how many operations began with it
    moves: Doubles  # (from, to): how often one followed the other
    ends: Doubles  # (phase,): how many ended with it
    usual_s: Doubles  # (phase,): its mean duration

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
    """HMM filtering and smoothing. Arrays end in an axis of stages, after any batch axes."""

    def __init__(self, counts: TransitionCounts, *, pseudocount: float, pace_s: float = 0) -> None:
        """`pseudocount` is added to every transition's count, so that unseen ones are possible.

        The stage can change once between two frames, or once for each `pace_s` of a longer gap.
        """
        self._pace_s, self._transitions = pace_s, lru_cache(256)(self._transition_matrix)
        phases = len(counts.starts)
        first, last = np.eye(STAGES)[[0, -1]]
        moves = (counts.moves + pseudocount) * (1 - np.eye(phases))
        moves /= (moves.sum(1) + counts.ends)[:, None]
        onwards = np.kron(np.eye(phases), np.eye(STAGES, k=1))
        self._jumps = onwards + np.kron(moves, np.outer(last, first))
        self._leaving_hz = np.repeat(STAGES / counts.usual_s, STAGES)
        self._start = np.kron(counts.starts, first) + _END_PSEUDOCOUNT / STAGES
        self._end = np.kron(counts.ends, last) + _END_PSEUDOCOUNT / STAGES

    def update(self, belief: Doubles | None, evidence: Doubles, *, after_s: float) -> Doubles:
        """One step of the forward algorithm. `belief` is None at the first frame."""
        if belief is None:
            return normalised(self._start * evidence)
        return normalised(belief @ self._transitions(after_s) * evidence)

    def filter(self, evidence: Doubles, times_s: Doubles) -> Doubles:
        """The forward algorithm: each frame's posterior, given that frame and earlier ones."""
        beliefs, belief = np.empty_like(evidence), None
        for frame, after_s in enumerate(np.diff(times_s, prepend=0).tolist()):
            beliefs[frame] = belief = self.update(belief, evidence[frame], after_s=after_s)
        return beliefs

    def smooth(self, evidence: Doubles, times_s: Doubles) -> Doubles:
        """The forward-backward algorithm: each frame's posterior, given every frame."""
        beliefs, later = self.filter(evidence, times_s), self._end
        for frame, after_s in reversed(list(enumerate(np.diff(times_s, prepend=0).tolist()))):
            beliefs[frame] *= later
            later = normalised((later * evidence[frame]) @ self._transitions(after_s).T)
        return normalised(beliefs)

    def _transition_matrix(self, after_s: float) -> Doubles:
        steps = round(min(max(after_s / self._pace_s, 1), MOST_PACES)) if self._pace_s else 1
        # The odds grow with the wait, so that staying never becomes impossible.
        odds = self._leaving_hz * max(after_s / steps, 1e-3)
        one_step = (np.eye(len(odds)) + odds[:, None] * self._jumps) / (1 + odds[:, None])
        return np.asarray(np.linalg.matrix_power(one_step, steps))


def by_phase(stages: NDArray[np.floating]) -> Doubles:
    """Probabilities of stages, summed into those of phases."""
    return np.asarray(stages.reshape(*stages.shape[:-1], -1, STAGES).sum(-1, dtype=np.float64))
