"""The presence recipes. There is only the default."""

from collections.abc import Sequence
from typing import Any

from trocar.tasks.base import Recipe
from trocar.tasks.presence.default.inference import PresencePredictor, Settings
from trocar.training import Model, Operation, Run, TunedEncoders


class DefaultRecipe(Recipe[Settings, PresencePredictor]):
    """It tunes no encoder, but reads the one that was last tuned on phases and tools."""

    defaults = Settings()
    load = PresencePredictor

    def train(
        self, operations: Sequence[Operation], settings: Settings, encoders: TunedEncoders, run: Run
    ) -> Model:
        from trocar.tasks.presence.default.training import train

        return train(operations, settings, encoders, run)


RECIPES: dict[str, Recipe[Any, PresencePredictor]] = {"default": DefaultRecipe()}
