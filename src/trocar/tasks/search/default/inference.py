"""Running a trained default search model, with no PyTorch."""

from dataclasses import dataclass

import numpy as np
import safetensors.numpy

from trocar.encoder import FeatureRows
from trocar.encoder.runtime import load_onnx
from trocar.index.steps import Vectors, at_steps, step_count, unit
from trocar.tasks.search.default.projection import Projection
from trocar.training import Metadata, Model
from trocar.training.arrays import Times
from trocar.training.settings import require_positive

PROJECTION_FILE, GRAPH_FILE = "projection.safetensors", "network.onnx"

CUES = 2


@dataclass(frozen=True)
class Settings:
    labels: bool = True  # off: only what can be learnt without them
    tune: bool = True  # off: the library's stock encoder
    guess: bool = True  # learn from unlabelled cases too, under the labels that a first model gives
    members: int = 4
    updates: int = 0  # of each member; 0 lets the amount of labelled footage decide
    look: float = 0.7  # the weight of appearance beside action

    def __post_init__(self) -> None:
        require_positive(self, "members")


@dataclass(frozen=True, kw_only=True)
class DefaultMetadata(Metadata):
    settings: Settings
    pace_s: float = 0.0  # between the network's steps
    whole_operation_s: float | None = None  # a case this long is an operation, and not a clip


def in_context(stepped: Vectors) -> tuple[Vectors, Vectors]:
    """The network's inputs for a whole operation: centred features, and cues.

    The operation's mean mostly identifies the patient. The two cues are a flag that it was removed,
    and each step's position in the operation.
    """
    cues = np.stack([np.ones(len(stepped)), np.linspace(-1, 1, len(stepped))], axis=1)
    return stepped - stepped.mean(axis=0), cues.astype(np.float32)


def alone(stepped: Vectors) -> tuple[Vectors, Vectors]:
    """The network's inputs for a clip: its features as they are, and cues of 0."""
    return stepped, np.zeros((len(stepped), CUES), np.float32)


class DefaultDescriber:
    """A loaded model. One trained with no labels has no network, and describes only the look."""

    def __init__(self, model: Model) -> None:
        self._metadata, self._step_s = model.read(DefaultMetadata), model.step_s
        self._projection = Projection(**safetensors.numpy.load(model.files[PROJECTION_FILE]))
        self._network = load_onnx(model.files[GRAPH_FILE]) if GRAPH_FILE in model.files else None

    def case(self, features: FeatureRows, times_s: Times, duration_s: float) -> Vectors:
        least_s = self._metadata.whole_operation_s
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
        pace_s = self._metadata.pace_s
        paced = at_steps(frames, times_s, duration_s=duration_s, step_s=pace_s)
        (action,) = self._network(*(in_context if whole else alone)(paced))
        positions = np.arange(step_count(duration_s, self._step_s)) * self._step_s / pace_s
        parts = [_interpolate(action, positions), self._metadata.settings.look * look]
        return unit(np.concatenate(parts, axis=1))


def _interpolate(rows: Vectors, positions: Times) -> Vectors:
    """Rows at fractional positions."""
    before = positions.astype(np.intp).clip(max=len(rows) - 1)
    after = (before + 1).clip(max=len(rows) - 1)
    shares = (positions - before).astype(np.float32)[:, None]
    interpolated: Vectors = rows[before] + shares * (rows[after] - rows[before])
    return interpolated
