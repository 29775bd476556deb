"""The default phase model in use."""

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from trocar.encoder import FeatureRows
from trocar.learning import Model
from trocar.phases.recipe import Probabilities, Step
from trocar.phases.recognising import slices


def offline(
    model: Model, features: FeatureRows, times_s: NDArray[np.float64]
) -> tuple[NDArray[np.int64], Probabilities]:
    step = online(model)
    probabilities = np.stack([step(frame, 0.0) for batch in slices(features) for frame in batch])
    return probabilities.argmax(1), probabilities


def online(model: Model) -> Step:
    linear = safetensors.numpy.load(model.files["linear.safetensors"])

    def step(features: NDArray[np.float16], time_s: float) -> Probabilities:
        scores = features.mean((0, 1), dtype=np.float32) @ linear["weight"] + linear["bias"]
        odds: Probabilities = np.exp(scores - scores.max())
        return odds / odds.sum()

    return step
