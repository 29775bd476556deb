"""Running a trained default phase model, with no PyTorch."""

from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np
import safetensors.numpy

from trocar.encoder import FeatureRows, Features
from trocar.encoder.runtime import load_onnx
from trocar.tasks.phases.default.classifiers import ClassifierInputs, Context
from trocar.tasks.phases.default.confidence import ConfidenceInputs, confidence, shared_out
from trocar.tasks.phases.default.decoder import Decoder, TransitionCounts, by_phase
from trocar.tasks.phases.default.fusion import FusionWeights, fuse, likelihoods
from trocar.tasks.phases.default.projection import project
from trocar.tasks.phases.default.time_scales import TimeScales
from trocar.training import Metadata, Model
from trocar.training.arrays import Doubles, Integers, OnlineStep, Probabilities, Times

PROJECTION_FILE, COUNTS_FILE = "projection.safetensors", "order.safetensors"


@dataclass(frozen=True)
class Settings:
    """The names that `--set` takes. None lets the labels decide."""

    tuning_steps: int | None = None  # 0 keeps the encoder as published
    context_steps: int | None = None  # 0 does without the context network


@dataclass(frozen=True)
class FusionByMode:
    offline: FusionWeights
    online: FusionWeights


@dataclass(frozen=True, kw_only=True)
class DefaultMetadata(Metadata):
    settings: Settings
    scales: TimeScales
    fusion: FusionByMode = field(metadata={"key": "trust"})


class DefaultPredictor:
    """A loaded model. Its offline and online pipelines have their own weights, loaded on demand."""

    def __init__(self, model: Model) -> None:
        self._pipeline = cache(partial(_Pipeline, model))

    def offline(self, features: FeatureRows, times_s: Times) -> tuple[Integers, Probabilities]:
        pipeline, gaps_s = self._pipeline(online=False), np.diff(times_s, prepend=-np.inf)
        inputs, seen = pipeline.new_inputs(), ConfidenceInputs(online=False)
        fused, emissions = pipeline.classify(inputs, features, times_s, gaps_s)
        posteriors = pipeline.decoder.smooth(emissions, times_s)
        return pipeline.calibrated(posteriors, *seen.add(posteriors, fused, inputs.plain))

    def online(self) -> OnlineStep:
        pipeline = self._pipeline(online=True)
        inputs, seen, previous_s = pipeline.new_inputs(), ConfidenceInputs(online=True), -np.inf
        belief: Doubles | None = None

        def step(features: Features, time_s: float) -> Probabilities:
            nonlocal belief, previous_s
            time_s = max(time_s, previous_s)  # a source's clock may stall or step back
            times_s, gaps_s = np.array([time_s]), np.array([time_s - previous_s])
            fused, emissions = pipeline.classify(inputs, features[None], times_s, gaps_s)
            belief = pipeline.decoder.update(belief, emissions[0], after_s=gaps_s[0])
            previous_s = time_s
            decided = seen.add(belief[None], fused, inputs.plain)
            return np.asarray(pipeline.calibrated(belief[None], *decided)[1][0])

        return step


class _Pipeline:
    """The classifiers, decoder and calibration of one mode, offline or online."""

    def __init__(self, model: Model, *, online: bool) -> None:
        metadata, mode = model.read(DefaultMetadata), "online" if online else "offline"
        self._scales, self._phases = metadata.scales, len(metadata.labels)
        self._fusion = metadata.fusion.online if online else metadata.fusion.offline
        self._projection = safetensors.numpy.load(model.files[PROJECTION_FILE])
        self._weights = safetensors.numpy.load(model.files[f"{mode}.safetensors"])
        self._network: Context | None = None
        if graph := model.files.get(f"{mode}.onnx"):
            run = load_onnx(graph)
            self._network = lambda appearance, rest: run(appearance.reshape(len(rest), -1), rest)[0]
        counts = TransitionCounts(**safetensors.numpy.load(model.files[COUNTS_FILE]))
        self.decoder = Decoder(
            counts, pseudocount=self._fusion.transition_pseudocount, pace_s=self._scales.pace_s
        )
        self.new_inputs = partial(
            ClassifierInputs, self._scales, self._weights["tools"], online=online
        )

    def classify(
        self, inputs: ClassifierInputs, features: FeatureRows, times_s: Times, gaps_s: Times
    ) -> tuple[Doubles, Doubles]:
        """The next frames' fused log-probabilities, and their emission likelihoods."""
        inputs.add(times_s, project(features, self._projection), context=self._network is not None)
        fused = fuse(inputs.classify(self._weights, self._network), self._fusion.classifiers)
        weights = self._scales.frame_weights(gaps_s)
        return fused, likelihoods(fused, scale=self._fusion.evidence_scale, weights=weights)

    def calibrated(
        self, posteriors: Doubles, classes: Integers, inputs: Doubles
    ) -> tuple[Integers, Doubles]:
        """Classes and probabilities. Only the top one is calibrated."""
        calibration = self._weights["calibration"].astype(np.float64)
        top = confidence(inputs, calibration, phases=self._phases)
        return classes, shared_out(top, by_phase(posteriors), classes)
