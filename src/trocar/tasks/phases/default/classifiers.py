"""Three readers that each weigh a frame's evidence for every stage of every phase.

The first two are linear in the frame alone: one takes it as it is, and one takes away the
operation's mean, which mostly says which patient it is. The third is a small network that also
sees what came before the frame and, offline, what came after.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trocar.tasks.phases.default.history import History, Times
from trocar.training.pca import Floats

_CONTEXT_DIRECTIONS = 48
_BATCH_FRAMES = 2048

Context = Callable[[Floats, Floats], Floats]  # from what `Reading.context` gives, to scores


@dataclass(frozen=True)
class Scales:
    """The lengths of time that the labels suggest."""

    period_s: float  # between frames
    span_s: float
    operation_s: float

    @property
    def windows_s(self) -> Sequence[float]:
        shortest_s = max(self.span_s / 32, 2.5 * self.period_s)
        return list(np.geomspace(shortest_s, max(2 * self.span_s, shortest_s), 4))


class Reading:
    """One recording as the readers see it. Offline it is added whole; online, in any pieces."""

    def __init__(self, scales: Scales, tool_weights: Floats, *, online: bool) -> None:
        self._scales, self._tool_weights, self._online = scales, tool_weights, online
        self._histories: list[History] = []
        self._total, self._frames, self._began_s = np.zeros(1), 0, 0.0

    def add(self, times_s: Times, plain: Floats) -> None:
        """Later frames, as `project` gives them."""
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
        for history, way in zip(self._histories, (1, -1), strict=False):
            history.add(way * times_s[::way], self._appearance[::way], self._tools[::way])

    def context(self, frames: NDArray[np.int64]) -> tuple[Floats, Floats]:
        """The network's inputs, for some of the frames last added."""
        ways = zip(self._histories, (frames, len(self.plain) - 1 - frames), strict=False)
        means, rest = zip(*(history.describe(rows) for history, rows in ways), strict=True)
        return (
            np.hstack([self._appearance[frames, None], *means]),
            np.hstack([self._tools[frames], *rest]),
        )

    def evidence(self, weights: Mapping[str, Floats], network: Context | None) -> Floats:
        """Log probabilities, shaped (frame, reader, stage), of the frames last added."""
        scores = [linear(self.plain, weights["plain"]), linear(self.centred, weights["centred"])]
        if network is None:
            scores.append(np.zeros_like(scores[0]))
        else:
            frames = np.arange(len(self.plain))
            batches = np.split(frames, frames[_BATCH_FRAMES::_BATCH_FRAMES])
            scores.append(np.concatenate([network(*self.context(batch)) for batch in batches]))
        return log_shares(np.stack(scores, 1))

    def _operation_mean(self, times_s: Times, plain: Floats) -> Times:
        """Trusted less when it rests on little: the mean of a short stretch is that of a phase."""
        if not self._online:
            trust = min(2 * (times_s[-1] - times_s[0]) / self._scales.operation_s, 1)
            return np.asarray(trust * plain.mean(0))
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


def log_shares(scores: Floats) -> Floats:
    return np.asarray(scores - np.logaddexp.reduce(scores, axis=-1, keepdims=True))
