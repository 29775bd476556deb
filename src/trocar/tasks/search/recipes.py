"""The search recipes: the default, Kumar et al.'s, and the untrained one."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from trocar.papers.hybrid_contrastive import settings as kumar
from trocar.papers.hybrid_contrastive.inference import HybridDescriber
from trocar.tasks.base import Recipe, TuningPlan
from trocar.tasks.search.base import Describer
from trocar.tasks.search.default.inference import DefaultDescriber, Settings
from trocar.tasks.search.stock import NoSettings, StockDescriber, stock_model
from trocar.training import Model, Operation, Run, TunedEncoders

if TYPE_CHECKING:
    from torch import nn


class DefaultRecipe(Recipe[Settings, Describer]):
    defaults = Settings()
    load = DefaultDescriber

    def tuning_plan(self, settings: Settings) -> TuningPlan | None:
        return TuningPlan() if settings.labels and settings.tune else None

    def train(
        self, operations: Sequence[Operation], settings: Settings, encoders: TunedEncoders, run: Run
    ) -> Model:
        from trocar.tasks.search.default.training import train

        return train(operations, settings, encoders, run)

    def refit(
        self, operations: Sequence[Operation], settings: Settings, encoders: TunedEncoders, run: Run
    ) -> Model:
        from trocar.tasks.search.default.training import refit

        return refit(operations, settings, encoders, run)


class HybridRecipe(Recipe[kumar.Settings, Describer]):
    defaults = kumar.Settings()
    load = HybridDescriber

    def train(
        self,
        operations: Sequence[Operation],
        settings: kumar.Settings,
        encoders: TunedEncoders,
        run: Run,
    ) -> Model:
        from trocar.papers.hybrid_contrastive.training import train_search

        return train_search(operations, settings, run)

    def network(self, model: Model) -> "nn.Module":
        from trocar.papers.hybrid_contrastive.training import trained_network

        return trained_network(model)


class StockRecipe(Recipe[NoSettings, Describer]):
    defaults = NoSettings()
    load = StockDescriber

    def train(
        self,
        operations: Sequence[Operation],
        settings: NoSettings,
        encoders: TunedEncoders,
        run: Run,
    ) -> Model:
        return stock_model(run.stock, run.rate_hz)


RECIPES: dict[str, Recipe[Any, Describer]] = {
    "default": DefaultRecipe(),
    "paper": HybridRecipe(),
    "stock": StockRecipe(),
}
