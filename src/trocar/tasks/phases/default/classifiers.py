"""The three classifiers, each of which gives every frame a probability for every stage.

*Plain* is linear in the frame's projected features. *Centred* is linear in those once normalised
within the operation. *Context* is a small network that also sees a summary of the earlier frames
and, offline, of the later ones.
"""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from trocar.tasks.phases.default.history import History
from trocar.tasks.phases.default.normalisation import RunningNormaliser, normalise
from trocar.tasks.phases.default.time_scales import TimeScales
from trocar.training.arrays import Floats, Integers, Times

_CONTEXT_DIRECTIONS = 48
_BATCH_FRAMES = 2048

Context = Callable[[Floats, Floats], Floats]  # from `ClassifierInputs.context` to logits


class ClassifierInputs:
    """The classifiers' inputs for one recording. Offline, add it whole; online, in any pieces."""

    def __init__(self, scales: TimeScales, tool_weights: Floats, *, online: bool) -> None:
        self._scales, self._tool_weights, self._online = scales, tool_weights, online
        self._histories: list[History] = []
        self._normalise: Callable[[Times, Floats], Floats] = (
            RunningNormaliser(scales).add if online else partial(normalise, scales=scales)
        )

    def add(self, times_s: Times, plain: Floats, *, context: bool = True) -> None:
        """Add the next frames, as `project` gives them. With no `context`, no history is kept."""
        self.plain, self.centred = plain, self._normalise(times_s, plain)
        if not context:
            return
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


def linear(rows: Floats, weights: Floats) -> Floats:
    """The last row of `weights` is the bias."""
    return np.asarray(rows @ weights[:-1] + weights[-1])


def log_softmax(scores: Floats) -> Floats:
    shifted = scores - scores.max(-1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(-1, keepdims=True)))
