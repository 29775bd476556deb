"""Evaluation of a phase recipe on held-out operations."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from trocar.metrics import PhaseScores, score_phases
from trocar.tasks.phases.task import PHASES, recognise_online, to_timeline
from trocar.timeline import Timeline
from trocar.training import Model, Operation

_CONFIDENCE_BINS = 10


@dataclass(frozen=True)
class Prediction:
    """The true, offline and online timelines of one held-out case."""

    case: str
    fold: str
    duration_s: float
    truth: Timeline
    offline: Timeline
    online: Timeline


@dataclass(frozen=True)
class Evaluation:
    """The predictions of all folds, and their scores."""

    recipe: str
    predictions: Sequence[Prediction]
    protocol: str = "strict"

    @cached_property
    def offline(self) -> PhaseScores:
        return self._scores("offline")

    @cached_property
    def online(self) -> PhaseScores:
        return self._scores("online")

    def calibration_error(self, mode: str) -> float:
        """The expected calibration error, weighted by time, in percentage points."""
        gaps_s, total_s = np.zeros(_CONFIDENCE_BINS + 1), 0.0
        for prediction in self.predictions:
            for span in getattr(prediction, mode):
                for true in prediction.truth.within(span.start_s, span.end_s):
                    gap = span.confidence - (true.label == span.label)
                    gaps_s[int(span.confidence * _CONFIDENCE_BINS)] += gap * true.duration_s
                    total_s += true.duration_s
        return float(100 * np.abs(gaps_s).sum() / total_s)

    def to_dict(self) -> dict[str, Any]:
        """The offline scores, with the online ones and every timeline beneath them."""
        offline, online = (
            getattr(self, mode).to_dict() | {"calibration_error": self.calibration_error(mode)}
            for mode in ("offline", "online")
        )
        cases = [
            {"case": one.case, "fold": one.fold}
            | {name: _spans(getattr(one, name)) for name in ("truth", "offline", "online")}
            for one in self.predictions
        ]
        return {"recipe": self.recipe, **offline, "online": online, "cases": cases}

    def _scores(self, mode: str) -> PhaseScores:
        return score_phases(
            {one.case: one.truth for one in self.predictions},
            {one.case: getattr(one, mode) for one in self.predictions},
            protocol=self.protocol,
        )


def predict(model: Model, operation: Operation, *, fold: str = "test") -> Prediction:
    features, duration_s = operation.features(model.encoder), operation.duration_s
    offline, online = (
        to_timeline(model, mode(model, features, operation.times_s, duration_s), duration_s)
        for mode in (PHASES.apply, recognise_online)
    )
    return Prediction(operation.name, fold, duration_s, operation.phases, offline, online)


def _spans(timeline: Timeline) -> list[dict[str, Any]]:
    names = ("start_s", "end_s", "label", "confidence")
    return [{name: getattr(span, name) for name in names} for span in timeline]
