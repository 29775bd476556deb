"""The phase task: a model of any recipe, applied to a whole case or to frames as they come."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from trocar.encoder import FeatureRows, Features
from trocar.series import TimeSeries
from trocar.tasks.base import Recipe, Task
from trocar.timeline import PHASE_TRACK, Timeline
from trocar.training import Arrays, Model
from trocar.training.arrays import Integers, Probabilities, Times, run_online, starts_between

if TYPE_CHECKING:
    from trocar.tasks.phases.recipes import PhasePredictor


class PhaseTask(Task["PhasePredictor"]):
    name = "phases"
    track = PHASE_TRACK

    @property
    def recipes(self) -> Mapping[str, Recipe[Any, "PhasePredictor"]]:
        from trocar.tasks.phases.recipes import RECIPES  # not at start-up: most commands need none

        return RECIPES

    def apply(
        self, model: Model, features: FeatureRows, times_s: Times, duration_s: float
    ) -> Arrays:
        """Each frame's class and confidence, offline: given the whole case."""
        classes, probabilities = predictor(model).offline(features, times_s)
        confidence = probabilities[np.arange(len(classes)), classes]
        return _arrays(starts_between(times_s), classes, confidence)


PHASES = PhaseTask()


@lru_cache(maxsize=8)
def predictor(model: Model) -> "PhasePredictor":
    return PHASES.recipe(model.recipe).load(model)


class Stream:
    """Online recognition of one recording. Each answer uses that frame and earlier ones alone."""

    def __init__(self, model: Model) -> None:
        self._labels, self._step = model.metadata.labels, predictor(model).online()

    def step(self, features: Features, time_s: float) -> tuple[str, float]:
        """The label and its confidence, from one frame's (row, column, channel) features."""
        probabilities = self._step(features, time_s)
        return self._labels[int(probabilities.argmax())], float(probabilities.max())


def recognise_online(
    model: Model, features: FeatureRows, times_s: Times, duration_s: float
) -> Arrays:
    """What a `Stream` says at each frame, as `PHASES.apply` gives it, and its probabilities."""
    probabilities = run_online(predictor(model).online(), features, times_s)
    arrays = _arrays(times_s, probabilities.argmax(1), probabilities.max(1))
    return arrays | {"probabilities": probabilities}


def to_timeline(model: Model, arrays: Arrays, duration_s: float) -> Timeline:
    """Spans whose confidence is the mean of their frames': the share expected to be right."""
    starts_s, confidence = arrays["starts_s"], arrays["confidence"]
    labels = model.metadata.labels
    classes = np.array([labels.index(label) for label in labels])[arrays["classes"]]  # if merged
    spans = Timeline.from_samples(starts_s, classes, labels=labels, end_s=duration_s)
    return Timeline(
        replace(span, confidence=round(float(confidence[first:stop].mean()), 3), source="model")
        for span in spans
        for first, stop in [starts_s.searchsorted((span.start_s, span.end_s))]
    )


def to_series(model: Model, times_s: Times, probabilities: Probabilities) -> TimeSeries:
    """Probabilities with their labels. Those of phases that have been merged are summed."""
    labels = list(dict.fromkeys(model.metadata.labels))
    merged = probabilities @ (np.array(model.metadata.labels)[:, None] == np.array(labels))
    return TimeSeries(times_s.copy(), merged.astype(np.float32)).labelled(labels)


def _arrays(starts_s: Times, classes: Integers, confidence: Probabilities) -> Arrays:
    return {
        "starts_s": starts_s,
        "classes": classes.astype(np.int32),
        "confidence": confidence.astype(np.float32),
    }
