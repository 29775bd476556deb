"""The SSM-LSTM of Ban et al. in use."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from trocar.encoder import FeatureRows
from trocar.encoder.runtime import load_onnx
from trocar.papers.ssm_lstm.hmm import Hmm
from trocar.papers.ssm_lstm.statistics import Kind, Statistics
from trocar.tasks.phases.paper_steps import Vectors, paced, step_counts, step_vectors
from trocar.tasks.phases.recipe import Probabilities, Step
from trocar.training import Model

CAUSAL_FILE, ACAUSAL_FILE, HMM_FILE = "causal.onnx", "acausal.onnx", "hmm.safetensors"
UNITS = 64


class Feedback:
    """Algorithm 1, for a batch of operations: the statistics come from the LSTM's own outputs."""

    def __init__(
        self,
        lstm: Callable[..., list[NDArray[Any]]],
        *,
        kinds: Sequence[Kind],
        hmm: Hmm,
        operations: int = 1,
    ) -> None:
        self._lstm = lstm
        self._statistics = Statistics(kinds, hmm)
        # What the next step will be given.
        self.summary = np.zeros((operations, self._statistics.width), dtype=np.float32)
        self.state = np.zeros((operations, 2, UNITS), dtype=np.float32)

    def step(self, inputs: Vectors) -> Vectors:
        """(operation, phase) from (operation, input)."""
        augmented = np.concatenate([inputs, self.summary], axis=1)
        log_probabilities, self.state = self._lstm(augmented[:, None], self.state)
        probabilities: Vectors = np.exp(log_probabilities[:, 0])
        self.summary = self._statistics.update(probabilities)
        return probabilities


def online(model: Model) -> Step:
    hmm, feedback = _hmm(model), _feedback(model, CAUSAL_FILE)
    belief: Probabilities | None = None

    def advance(vector: Vectors) -> Probabilities:
        nonlocal belief
        probabilities: Vectors = feedback.step(vector[None])[0]
        belief = hmm.update(belief, probabilities)
        return belief if model.about["settings"]["smoothing"] else probabilities

    return paced(advance, model.about["period_s"])


def offline(
    model: Model, features: FeatureRows, times_s: NDArray[np.float64]
) -> tuple[NDArray[np.int64], Probabilities]:
    hmm, counts = _hmm(model), step_counts(times_s, model.about["period_s"])
    first = _feedback(model, CAUSAL_FILE)
    probabilities: Probabilities = np.concatenate(
        [first.step(vector[None]) for vector in step_vectors(features, counts)]
    )
    if ACAUSAL_FILE in model.files:
        second = _feedback(model, ACAUSAL_FILE)
        hindsight = Statistics(model.about["statistics"], hmm).acausal(probabilities)
        pairs = zip(step_vectors(features, counts), hindsight, strict=True)
        probabilities = np.concatenate([second.step(np.concatenate(pair)[None]) for pair in pairs])
    classes = probabilities.argmax(1)
    if model.about["settings"]["smoothing"]:
        classes, probabilities = hmm.viterbi(probabilities), hmm.posterior(probabilities)
    of_frames = counts.cumsum() - 1
    return classes[of_frames], probabilities[of_frames]


def _hmm(model: Model) -> Hmm:
    return Hmm(**safetensors.numpy.load(model.files[HMM_FILE]))


def _feedback(model: Model, file: str) -> Feedback:
    return Feedback(load_onnx(model.files[file]), kinds=model.about["statistics"], hmm=_hmm(model))
