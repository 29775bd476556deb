"""The phase recipes: the default, and one for each paper."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

from trocar.encoder import FeatureRows
from trocar.papers.hybrid_contrastive import settings as kumar
from trocar.papers.hybrid_contrastive.inference import HybridPredictor
from trocar.papers.ssm_lstm import settings as ban
from trocar.papers.ssm_lstm.inference import SsmPredictor
from trocar.tasks.base import Recipe, TuningPlan
from trocar.tasks.phases.default.inference import DefaultPredictor, Settings
from trocar.training import Model, Operation, Run, TunedEncoders
from trocar.training.arrays import Integers, OnlineStep, Probabilities, Times

if TYPE_CHECKING:
    from torch import nn


class PhasePredictor(Protocol):
    """A loaded phase model."""

    def offline(self, features: FeatureRows, times_s: Times) -> tuple[Integers, Probabilities]:
        """Each frame's class after smoothing, and the probability of every class there."""

    def online(self) -> OnlineStep:
        """A function to call with one recording's frames, in order. It keeps its own state."""


class DefaultRecipe(Recipe[Settings, PhasePredictor]):
    defaults = Settings()
    load = DefaultPredictor

    def tuning_plan(self, settings: Settings) -> TuningPlan:
        return TuningPlan(settings.tuning_steps, held_out=True)

    def train(
        self, operations: Sequence[Operation], settings: Settings, encoders: TunedEncoders, run: Run
    ) -> Model:
        from trocar.tasks.phases.default.training import train

        return train(operations, settings, encoders, run)


class SsmLstmRecipe(Recipe[ban.Settings, PhasePredictor]):
    defaults = ban.Settings()
    load = SsmPredictor

    def train(
        self,
        operations: Sequence[Operation],
        settings: ban.Settings,
        encoders: TunedEncoders,
        run: Run,
    ) -> Model:
        from trocar.papers.ssm_lstm.training import train

        return train(operations, settings, run)

    def network(self, model: Model) -> "nn.Module":
        from trocar.papers.ssm_lstm.training import trained_network

        return trained_network(model)


class HybridRecipe(Recipe[kumar.Settings, PhasePredictor]):
    defaults = kumar.Settings()
    load = HybridPredictor

    def train(
        self,
        operations: Sequence[Operation],
        settings: kumar.Settings,
        encoders: TunedEncoders,
        run: Run,
    ) -> Model:
        from trocar.papers.hybrid_contrastive.training import train_phases

        return train_phases(operations, settings, run)

    def network(self, model: Model) -> "nn.Module":
        from trocar.papers.hybrid_contrastive.training import trained_network

        return trained_network(model)


RECIPES: dict[str, Recipe[Any, PhasePredictor]] = {
    "default": DefaultRecipe(),
    "paper": SsmLstmRecipe(),
    "hybrid": HybridRecipe(),
}
