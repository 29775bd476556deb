"""The default search model in use. A descriptor says what is happening, and how it looks.

A model trained with no labels has only the second part.
"""

import numpy as np
import safetensors.numpy

from trocar.encoder import FeatureRows
from trocar.encoder.runtime import load_onnx
from trocar.index.steps import Times, Vectors, at_steps, step_count, unit
from trocar.tasks.search.default.projection import Projection
from trocar.training import Model

PROJECTION_FILE, GRAPH_FILE = "projection.safetensors", "network.onnx"

CUES = 2


def in_context(stepped: Vectors) -> tuple[Vectors, Vectors]:
    """A whole operation as the network takes it: less its own mean, which is mostly the patient,
    and with cues that say so and say how far along each step is."""
    cues = np.stack([np.ones(len(stepped)), np.linspace(-1, 1, len(stepped))], axis=1)
    return stepped - stepped.mean(axis=0), cues.astype(np.float32)


def alone(stepped: Vectors) -> tuple[Vectors, Vectors]:
    return stepped, np.zeros((len(stepped), CUES), np.float32)


class Describer:
    def __init__(self, model: Model) -> None:
        self._about, self._step_s = model.about, model.step_s
        self._projection = Projection(**safetensors.numpy.load(model.files[PROJECTION_FILE]))
        self._network = load_onnx(model.files[GRAPH_FILE]) if GRAPH_FILE in model.files else None

    def case(self, features: FeatureRows, times_s: Times, duration_s: float) -> Vectors:
        least_s = self._about.get("whole_operation_s")
        return self._describe(
            features, times_s, duration_s, whole=least_s is not None and duration_s >= least_s
        )

    def clip(self, features: FeatureRows, times_s: Times, duration_s: float) -> Vectors:
        return unit(self._describe(features, times_s, duration_s, whole=False).mean(axis=0))

    def _describe(
        self, features: FeatureRows, times_s: Times, duration_s: float, *, whole: bool
    ) -> Vectors:
        frames = self._projection.project(features)
        stepped = at_steps(frames, times_s, duration_s=duration_s, step_s=self._step_s)
        look = self._projection.look(stepped, step_s=self._step_s)
        if self._network is None:
            return look
        pace_s = self._about["pace_s"]
        paced = at_steps(frames, times_s, duration_s=duration_s, step_s=pace_s)
        (action,) = self._network(*(in_context if whole else alone)(paced))
        positions = np.arange(step_count(duration_s, self._step_s)) * self._step_s / pace_s
        parts = [_between(action, positions), self._about["settings"]["look"] * look]
        return unit(np.concatenate(parts, axis=1))


def _between(rows: Vectors, positions: Times) -> Vectors:
    """Rows at fractional positions."""
    before = positions.astype(np.intp).clip(max=len(rows) - 1)
    after = (before + 1).clip(max=len(rows) - 1)
    shares = (positions - before).astype(np.float32)[:, None]
    between: Vectors = rows[before] + shares * (rows[after] - rows[before])
    return between
