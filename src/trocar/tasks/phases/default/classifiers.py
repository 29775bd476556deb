"""The three classifiers, each of which gives every frame a probability for every stage.

*Plain* is linear in the frame's projected features. *Centred* is linear in those less the
operation's mean, which mostly identifies the patient. *Context* is a small network that also sees a
summary of the earlier frames and, offline, of the later ones.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from trocar.tasks.phases.default.history import History
from trocar.training.arrays import Floats, Integers, Times

_CONTEXT_DIRECTIONS = 48
_BATCH_FRAMES = 2048

Context = Callable[[Floats, Floats], Floats]  # from `ClassifierInputs.context` to logits


@dataclass(frozen=True)
class TimeScales:
    """The median durations in the training set, from which the context windows are sized."""

    period_s: float  # between frames
    span_s: float
    operation_s: float

    @property
    def windows_s(self) -> Sequence[float]:
        shortest_s = max(self.span_s / 32, 2.5 * self.period_s)
        return list(np.geomspace(shortest_s, max(2 * self.span_s, shortest_s), 4))


class ClassifierInputs:
    """The classifiers' inputs for one recording. Offline, add it whole; online, in any pieces."""

    def __init__(self, scales: TimeScales, tool_weights: Floats, *, online: bool) -> None:
        self._scales, self._tool_weights, self._online = scales, tool_weights, online
        self._histories: list[History] = []
        self._total, self._frames, self._began_s = np.zeros(1), 0, 0.0

    def add(self, times_s: Times, plain: Floats) -> None:
        """Add the next frames, as `project` gives them."""
        self.plain = plain
        self.centred = (plain - self._operation_mean(times_s, plain)).astype(np.float32)
        self._tools = linear(plain, self._tool_weights).clip(0, 1)
        self._appearance = self.centred[:, :_CONTEXT_DIRECTIONS]
        self._histories = self._histories or [
            History(
                windows_s=self._scales.windows_s,
                appearance=self._appearance.shape[1],
                tools=self._tools.shape[1],
            )
            for _ in range(1 if self._online else 2)
        ]
        for history, direction in zip(self._histories, (1, -1), strict=False):
            history.add(
                direction * times_s[::direction],
                self._appearance[::direction],
                self._tools[::direction],
            )

    def context(self, frames: Integers) -> tuple[Floats, Floats]:
        """The network's inputs, for some of the frames last added."""
        directions = zip(self._histories, (frames, len(self.plain) - 1 - frames), strict=False)
        means, rest = zip(*(history.describe(rows) for history, rows in directions), strict=True)
        return (
            np.hstack([self._appearance[frames, None], *means]),
            np.hstack([self._tools[frames], *rest]),
        )

    def classify(self, weights: Mapping[str, Floats], network: Context | None) -> Floats:
        """The log-probabilities, (frame, classifier, stage), of the frames last added."""
        scores = [linear(self.plain, weights["plain"]), linear(self.centred, weights["centred"])]
        if network is None:
            scores.append(np.zeros_like(scores[0]))
        else:
            frames = np.arange(len(self.plain))
            batches = np.split(frames, frames[_BATCH_FRAMES::_BATCH_FRAMES])
            scores.append(np.concatenate([network(*self.context(batch)) for batch in batches]))
        return log_softmax(np.stack(scores, 1))

    def _operation_mean(self, times_s: Times, plain: Floats) -> Times:
        """The mean so far, shrunk to 0 for a short stretch, whose mean is that of one phase."""
        if not self._online:
            shrinkage = min(2 * (times_s[-1] - times_s[0]) / self._scales.operation_s, 1)
            return np.asarray(shrinkage * plain.mean(0))
        if not self._frames:
            self._began_s = times_s[0]
        totals = self._total + plain.cumsum(0, dtype=np.float64)
        counts = self._frames + np.arange(1, len(plain) + 1)
        self._total, self._frames = totals[-1], counts[-1]
        elapsed_s = times_s - self._began_s
        return np.asarray(
            totals * (elapsed_s / (elapsed_s + self._scales.span_s / 4) / counts)[:, None]
        )


def linear(rows: Floats, weights: Floats) -> Floats:
    """The last row of `weights` is the bias."""
    return np.asarray(rows @ weights[:-1] + weights[-1])


def log_softmax(scores: Floats) -> Floats:
    return np.asarray(scores - np.logaddexp.reduce(scores, axis=-1, keepdims=True))
