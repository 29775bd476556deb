"""Running a trained default presence model, with NumPy alone."""

from dataclasses import dataclass

import numpy as np
import safetensors.numpy

from trocar.encoder import FeatureRows
from trocar.tasks.presence.metadata import parts_of
from trocar.tasks.presence.spans import moving_mean, sigmoid
from trocar.training import Model
from trocar.training.arrays import Floats, Times, slices
from trocar.training.settings import require_positive

HEADS_FILE = "heads.safetensors"


@dataclass(frozen=True)
class Settings:
    ridge: float = 0.3  # the penalty, in units of the features' mean variance

    def __post_init__(self) -> None:
        require_positive(self, "ridge")


def pooled(features: FeatureRows) -> Floats:
    """Each channel's largest value in the frame, since a tool is small and may be anywhere.

    The square root keeps a few bright frames from outweighing the rest.
    """
    peaks = np.concatenate(
        [batch.astype(np.float32).max(axis=(1, 2)) for batch in slices(features)]
    )
    return np.asarray(np.sign(peaks) * np.sqrt(np.abs(peaks)))


def smoothed(scores: Floats, times_s: Times, *, reach_s: float) -> Floats:
    """Half a frame's own score and half its neighbours', so that a short appearance survives."""
    return (scores + moving_mean(scores, times_s, reach_s=reach_s)) / 2


class PresencePredictor:
    def __init__(self, model: Model) -> None:
        arrays = safetensors.numpy.load(model.files[HEADS_FILE])
        self._parts = [
            (arrays[f"weights {number}"], float(arrays[f"reach_s {number}"][0]))
            for number in range(len(parts_of(model)))
        ]

    def probabilities(self, features: FeatureRows, times_s: Times) -> list[Floats]:
        """For each of the model's parts, (frame, head)."""
        frames = pooled(features)
        return [
            sigmoid(smoothed(frames @ weights[:-1] + weights[-1], times_s, reach_s=reach_s))
            for weights, reach_s in self._parts
        ]
