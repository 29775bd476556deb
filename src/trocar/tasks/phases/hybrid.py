"""The phase model of Kumar et al. in use. It reads the latest window, so it is always causal."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from trocar.encoder import FeatureRows
from trocar.encoder.runtime import load_onnx
from trocar.tasks.phases.paper_steps import Vectors, paced
from trocar.tasks.phases.recipe import Probabilities, Step
from trocar.tasks.phases.task import step_through
from trocar.training import Model

GRAPH_FILE = "hybrid.onnx"


def online(model: Model) -> Step:
    run = load_onnx(model.files[GRAPH_FILE])
    window: deque[Vectors] = deque(maxlen=model.about["settings"]["frames"])

    def advance(vector: Vectors) -> Probabilities:
        window.append(vector)
        probabilities: Probabilities = run(np.stack(window)[None])[0][0, -1]
        return probabilities

    return paced(advance, model.about["period_s"])


def offline(
    model: Model, features: FeatureRows, times_s: NDArray[np.float64]
) -> tuple[NDArray[np.int64], Probabilities]:
    probabilities = step_through(online(model), features, times_s)
    return probabilities.argmax(1), probabilities
