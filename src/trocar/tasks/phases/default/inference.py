"""The default phase model in use: readers weigh each frame, and a decoder puts them in order."""

from functools import lru_cache

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from trocar.encoder import FeatureRows
from trocar.encoder.runtime import load_onnx
from trocar.tasks.phases.default.classifiers import Context, Reading, Scales
from trocar.tasks.phases.default.decoder import Decoder, Doubles, Order
from trocar.tasks.phases.default.fusion import Trust, confidence, grounds, likelihoods, pooled
from trocar.tasks.phases.default.history import Times
from trocar.tasks.phases.default.projection import project
from trocar.tasks.phases.recipe import Probabilities, Step
from trocar.training import Model
from trocar.training.pca import Floats


class _Mode:
    """The offline or the online half of a model, loaded."""

    def __init__(self, model: Model, mode: str) -> None:
        self._online = mode == "online"
        self._scales = Scales(**model.about["scales"])
        self._trust = Trust(**model.about["trust"][mode])
        self._weights = safetensors.numpy.load(model.files[f"{mode}.safetensors"])
        self._phases = len(model.about["labels"])
        self._network: Context | None = None
        if graph := model.files.get(f"{mode}.onnx"):
            run = load_onnx(graph)
            self._network = lambda appearance, rest: run(appearance.reshape(len(rest), -1), rest)[0]
        self.projection = safetensors.numpy.load(model.files["projection.safetensors"])
        order = Order(**safetensors.numpy.load(model.files["order.safetensors"]))
        self.decoder = Decoder(order, leniency=self._trust.leniency)

    def new_reading(self) -> Reading:
        return Reading(self._scales, self._weights["tools"], online=self._online)

    def weigh(
        self, reading: Reading, plain: Floats, times_s: Times, waits_s: Times
    ) -> tuple[Doubles, Doubles]:
        """Later frames' evidence: its logarithm, and as the decoder takes it."""
        reading.add(times_s, plain)
        looks = pooled(reading.evidence(self._weights, self._network), self._trust.readers)
        periods = waits_s / self._scales.period_s
        return looks, likelihoods(looks, power=self._trust.frame, periods=periods)

    def verdict(self, beliefs: Doubles, looks: Doubles) -> tuple[NDArray[np.int64], Doubles]:
        """Only the chosen phase's probability is calibrated; the others share what is left."""
        classes, reasons = grounds(beliefs, looks)
        calibration = self._weights["calibration"].astype(np.float64)
        sure = confidence(reasons, calibration, phases=self._phases)[:, None]
        chosen = classes[:, None] == np.arange(self._phases)
        return classes, np.where(chosen, sure, (1 - sure) / (self._phases - 1))


_loaded = lru_cache(maxsize=4)(_Mode)


def offline(
    model: Model, features: FeatureRows, times_s: Times
) -> tuple[NDArray[np.int64], Probabilities]:
    mode = _loaded(model, "offline")
    plain, waits_s = project(features, mode.projection), np.diff(times_s, prepend=-np.inf)
    looks, evidence = mode.weigh(mode.new_reading(), plain, times_s, waits_s)
    return mode.verdict(mode.decoder.smooth(evidence, times_s), looks)


def online(model: Model) -> Step:
    mode = _loaded(model, "online")
    reading = mode.new_reading()
    belief: Doubles | None = None
    before_s = -np.inf

    def step(features: NDArray[np.float16], time_s: float) -> Probabilities:
        nonlocal belief, before_s
        time_s = max(time_s, before_s)  # a source's clock may stall or step back
        plain, wait_s = project(features[None], mode.projection), time_s - before_s
        looks, evidence = mode.weigh(reading, plain, np.array([time_s]), np.array([wait_s]))
        belief, before_s = mode.decoder.update(belief, evidence[0], after_s=wait_s), time_s
        probabilities: Probabilities = mode.verdict(belief[None], looks)[1][0]
        return probabilities

    return step
