"""Running a trained hybrid network, for search and for phases, with no PyTorch."""

import math
from collections import deque

import numpy as np

from trocar.encoder import FeatureRows
from trocar.encoder.runtime import load_onnx
from trocar.index.steps import nearest, step_count, unit
from trocar.papers.hybrid_contrastive.settings import GRAPH_FILE, PhaseMetadata, SearchMetadata
from trocar.training import Model
from trocar.training.arrays import Floats, Integers, OnlineStep, Probabilities, Times, run_online
from trocar.training.sequences import paced, window_offsets

_WINDOWS_AT_ONCE = 32


class HybridDescriber:
    """The search model: a unit descriptor for each window of frames, to rank by eq. 15."""

    def __init__(self, model: Model) -> None:
        self._run = load_onnx(model.files[GRAPH_FILE])
        self._length = model.read(SearchMetadata).settings.frames
        self._step_s = model.step_s

    def case(self, features: FeatureRows, times_s: Times, duration_s: float) -> Floats:
        steps_s = np.arange(step_count(duration_s, self._step_s), dtype=float) * self._step_s
        firsts = (nearest(times_s, steps_s) - self._length // 2).clip(0, self._last_start(features))
        distinct, of_step = np.unique(firsts, return_inverse=True)
        descriptors: Floats = self._describe(features, distinct)[of_step]
        return descriptors

    def clip(self, features: FeatureRows, times_s: Times, duration_s: float) -> Floats:
        """The mean of as few windows as cover the clip."""
        count = math.ceil(len(features) / self._length)
        firsts = np.linspace(0, self._last_start(features), count).round().astype(np.int64)
        return unit(self._describe(features, firsts).mean(axis=0))

    def _last_start(self, features: FeatureRows) -> int:
        return max(0, len(features) - self._length)

    def _describe(self, features: FeatureRows, firsts: Integers) -> Floats:
        offsets = window_offsets(len(features), self._length)
        descriptors = []
        for start in range(0, len(firsts), _WINDOWS_AT_ONCE):
            windows = firsts[start : start + _WINDOWS_AT_ONCE, None] + offsets
            first, last = int(windows.min()), int(windows.max())
            vectors = features[first : last + 1].mean((1, 2), dtype=np.float32)
            descriptors.append(unit(self._run(vectors[windows - first])[0]))
        return np.concatenate(descriptors)


class HybridPredictor:
    """The phase model. It reads only the latest window, so it is causal offline too."""

    def __init__(self, model: Model) -> None:
        self._run, self._metadata = load_onnx(model.files[GRAPH_FILE]), model.read(PhaseMetadata)

    def online(self) -> OnlineStep:
        window: deque[Floats] = deque(maxlen=self._metadata.settings.frames)

        def advance(vector: Floats) -> Probabilities:
            window.append(vector)
            return np.asarray(self._run(np.stack(window)[None])[0][0, -1])

        return paced(advance, self._metadata.period_s)

    def offline(self, features: FeatureRows, times_s: Times) -> tuple[Integers, Probabilities]:
        probabilities = run_online(self.online(), features, times_s)
        return probabilities.argmax(1), probabilities
