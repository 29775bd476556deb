"""The search model of Kumar et al. in use: windows of consecutive frames through eq. 9."""

import math

import numpy as np
from numpy.typing import NDArray

from trocar.encoder import FeatureRows
from trocar.encoder.runtime import load_onnx
from trocar.index.steps import Times, Vectors, nearest, step_count, unit
from trocar.training import Model

GRAPH_FILE = "hybrid.onnx"

_WINDOWS_AT_ONCE = 32


class Describer:
    def __init__(self, model: Model) -> None:
        self._run = load_onnx(model.files[GRAPH_FILE])
        self._length: int = model.about["settings"]["frames"]
        self._step_s = model.step_s

    def case(self, features: FeatureRows, times_s: Times, duration_s: float) -> Vectors:
        steps_s = np.arange(step_count(duration_s, self._step_s), dtype=float) * self._step_s
        firsts = (nearest(times_s, steps_s) - self._length // 2).clip(0, self._slack(features))
        distinct, of_step = np.unique(firsts, return_inverse=True)
        descriptors: Vectors = self._describe(features, distinct)[of_step]
        return descriptors

    def clip(self, features: FeatureRows, times_s: Times, duration_s: float) -> Vectors:
        """The mean of as few windows as cover the clip."""
        count = math.ceil(len(features) / self._length)
        firsts = np.linspace(0, self._slack(features), count).round().astype(np.int64)
        return unit(self._describe(features, firsts).mean(axis=0))

    def _slack(self, features: FeatureRows) -> int:
        return max(0, len(features) - self._length)

    def _describe(self, features: FeatureRows, firsts: NDArray[np.int64]) -> Vectors:
        offsets = window_offsets(len(features), self._length)
        descriptors = []
        for start in range(0, len(firsts), _WINDOWS_AT_ONCE):
            windows = firsts[start : start + _WINDOWS_AT_ONCE, None] + offsets
            first, last = int(windows.min()), int(windows.max())
            vectors = features[first : last + 1].mean((1, 2), dtype=np.float32)
            descriptors.append(unit(self._run(vectors[windows - first])[0]))
        return np.concatenate(descriptors)


def window_offsets(available: int, length: int) -> NDArray[np.int64]:
    """Consecutive frames; where fewer than `length` are available, each repeated to fill it."""
    return np.arange(length) * min(available, length) // length
