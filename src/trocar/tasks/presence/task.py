"""The presence task: a case's features to the spans of each tool or event."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from trocar.encoder import FeatureRows
from trocar.tasks.base import Recipe, Task
from trocar.tasks.presence.metadata import parts_of, results_name
from trocar.tasks.presence.spans import THRESHOLD, span_rows
from trocar.tasks.presence.targets import is_learnt, lessons
from trocar.training import Arrays, Model, Operation
from trocar.training.arrays import Times, starts_between

if TYPE_CHECKING:
    from trocar.tasks.presence.default.inference import PresencePredictor


class PresenceTask(Task["PresencePredictor"]):
    name = "presence"
    track = None

    @property
    def recipes(self) -> Mapping[str, Recipe[Any, "PresencePredictor"]]:
        from trocar.tasks.presence.recipes import RECIPES  # most commands need none

        return RECIPES

    def learns_from(self, track: str) -> bool:
        return is_learnt(track)

    def can_learn(self, operations: Sequence[Operation]) -> bool:
        return bool(lessons(operations))

    def apply(
        self, model: Model, features: FeatureRows, times_s: Times, duration_s: float
    ) -> Arrays:
        """The spans of every head. Which procedure's a case is shown is decided on reading."""
        by_part = predictor(model).probabilities(features, times_s)
        starts_s = starts_between(times_s)
        return {
            results_name(number, at): span_rows(
                by_part[number][:, at], starts_s, duration_s=duration_s, threshold=THRESHOLD
            )
            for number, part in enumerate(parts_of(model))
            for at in range(len(part.heads))
        }


PRESENCE = PresenceTask()


@lru_cache(maxsize=2)
def predictor(model: Model) -> "PresencePredictor":
    return PRESENCE.recipe(model.recipe).load(model)
