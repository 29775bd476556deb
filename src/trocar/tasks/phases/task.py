"""A trained phase model of any recipe, applied to a whole case or to frames as they come."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from trocar.encoder import FeatureRows
from trocar.tasks.phases.recipe import Probabilities, Step, runner
from trocar.timeline import Timeline
from trocar.training import Arrays, Model
from trocar.training.slices import each_frame


class Stream:
    """Follows one recording. Each answer rests on that frame and earlier ones alone."""

    def __init__(self, model: Model) -> None:
        self.labels: list[str] = list(model.about["labels"])
        self._step = runner(model.recipe).online(model)

    def step(self, features: NDArray[np.float16], time_s: float) -> tuple[str, float]:
        """The label and its confidence, from one frame's (row, column, channel) features."""
        probabilities = self._step(features, time_s)
        return self.labels[int(probabilities.argmax())], float(probabilities.max())


def recognise(
    model: Model, features: FeatureRows, times_s: NDArray[np.float64], duration_s: float
) -> Arrays:
    """Each frame's class and confidence, in the light of the whole case."""
    classes, probabilities = runner(model.recipe).offline(model, features, times_s)
    confidence = probabilities[np.arange(len(classes)), classes]
    return _arrays(starts_between(times_s), classes, confidence)


def recognise_online(
    model: Model, features: FeatureRows, times_s: NDArray[np.float64], duration_s: float
) -> Arrays:
    """What a `Stream` says at each frame, which holds until the next one."""
    probabilities = step_through(runner(model.recipe).online(model), features, times_s)
    return _arrays(times_s, probabilities.argmax(1), probabilities.max(1))


def to_timeline(model: Model, arrays: Arrays, duration_s: float) -> Timeline:
    """Spans whose confidence is the mean of their frames': the share expected to be right."""
    starts_s, confidence = arrays["starts_s"], arrays["confidence"]
    spans = Timeline.from_samples(
        starts_s, arrays["classes"], labels=model.about["labels"], end_s=duration_s
    )
    return Timeline(
        replace(span, confidence=round(float(confidence[first:stop].mean()), 3), source="model")
        for span in spans
        for first, stop in [starts_s.searchsorted((span.start_s, span.end_s))]
    )


def starts_between(times_s: NDArray[np.float64]) -> NDArray[np.float64]:
    """A phase began at some time between the last frame without it and the first with it."""
    return np.concatenate([[0.0], (times_s[:-1] + times_s[1:]) / 2])


def step_through(step: Step, features: FeatureRows, times_s: NDArray[np.float64]) -> Probabilities:
    pairs = zip(each_frame(features), times_s.tolist(), strict=True)
    return np.stack([step(*pair) for pair in pairs])


def _arrays(
    starts_s: NDArray[np.float64], classes: NDArray[np.int64], confidence: NDArray[np.floating]
) -> Arrays:
    return {
        "starts_s": starts_s,
        "classes": classes.astype(np.int32),
        "confidence": confidence.astype(np.float32),
    }
