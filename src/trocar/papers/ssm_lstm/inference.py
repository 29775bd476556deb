"""Running a trained SSM-LSTM, with no PyTorch."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from trocar.encoder import FeatureRows
from trocar.encoder.runtime import load_onnx
from trocar.papers.ssm_lstm.hmm import Hmm
from trocar.papers.ssm_lstm.settings import ACAUSAL_FILE, CAUSAL_FILE, HMM_FILE, UNITS, SsmMetadata
from trocar.papers.ssm_lstm.statistics import Kind, Statistics
from trocar.training import Model
from trocar.training.arrays import Floats, Integers, OnlineStep, Probabilities, Times
from trocar.training.sequences import paced, step_counts, step_vectors


class Feedback:
    """Algorithm 1, for a batch of operations: the LSTM's outputs update its next input.

    With a `window`, the LSTM reads that many of the latest steps from a zero state.
    """

    def __init__(
        self,
        lstm: Callable[..., list[NDArray[Any]]],
        *,
        kinds: Sequence[Kind],
        hmm: Hmm,
        window: int | None = None,
        operations: int = 1,
    ) -> None:
        self._lstm, self._carries_state = lstm, window is None
        self._seen: deque[Floats] = deque(maxlen=window or 1)
        self._statistics = Statistics(kinds, hmm)
        # The inputs of the next step.
        self.summary = np.zeros((operations, self._statistics.width), dtype=np.float32)
        self.state = np.zeros((operations, 2, UNITS), dtype=np.float32)

    def step(self, inputs: Floats) -> Floats:
        """(operation, phase) from (operation, input)."""
        self._seen.append(np.concatenate([inputs, self.summary], axis=1))
        log_probabilities, state = self._lstm(np.stack(self._seen, axis=1), self.state)
        if self._carries_state:
            self.state = state
        probabilities: Floats = np.exp(log_probabilities[:, -1])
        self.summary = self._statistics.update(probabilities)
        return probabilities


class SsmPredictor:
    """A trained SSM-LSTM, with HMM smoothing (IV-5) unless its settings turn that off."""

    def __init__(self, model: Model) -> None:
        self._files, self._metadata = model.files, model.read(SsmMetadata)
        self._hmm = Hmm(**safetensors.numpy.load(model.files[HMM_FILE]))

    def online(self) -> OnlineStep:
        feedback = self._feedback(CAUSAL_FILE)
        belief: Probabilities | None = None

        def advance(vector: Floats) -> Probabilities:
            nonlocal belief
            probabilities: Floats = feedback.step(vector[None])[0]
            belief = self._hmm.update(belief, probabilities)
            return belief if self._metadata.settings.smoothing else probabilities

        return paced(advance, self._metadata.period_s)

    def offline(self, features: FeatureRows, times_s: Times) -> tuple[Integers, Probabilities]:
        """III-B4: a causal pass, then a second that also gets acausal statistics of the first."""
        hmm, counts = self._hmm, step_counts(times_s, self._metadata.period_s)
        first = self._feedback(CAUSAL_FILE)
        probabilities: Probabilities = np.concatenate(
            [first.step(vector[None]) for vector in step_vectors(features, counts)]
        )
        if ACAUSAL_FILE in self._files:
            second = self._feedback(ACAUSAL_FILE)
            acausal = Statistics(self._metadata.statistics, hmm).acausal(probabilities)
            pairs = zip(step_vectors(features, counts), acausal, strict=True)
            probabilities = np.concatenate([second.step(np.hstack(pair)[None]) for pair in pairs])
        classes = probabilities.argmax(1)
        if self._metadata.settings.smoothing:
            classes, probabilities = hmm.viterbi(probabilities), hmm.posterior(probabilities)
        step_of_frame = counts.cumsum() - 1
        return classes[step_of_frame], probabilities[step_of_frame]

    def _feedback(self, file: str) -> Feedback:
        return Feedback(
            load_onnx(self._files[file]),
            kinds=self._metadata.statistics,
            hmm=self._hmm,
            window=self._metadata.settings.memory,
        )
