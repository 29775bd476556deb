"""Training a search model by the name of its recipe."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib import import_module

from trocar.errors import UsageError
from trocar.tasks.search.stock import stock_model
from trocar.training import Model, Operation, Workshop
from trocar.training.settings import with_settings

# By recipe, the module with its `DEFAULTS` and its `train(operations, workshop, settings)`.
_TRAINERS = {
    "default": "trocar.tasks.search.default.training",
    "paper": "trocar.tasks.search.paper_training",
}


def trainer(
    recipe: str, settings: Mapping[str, str]
) -> Callable[[Sequence[Operation], Workshop], Model]:
    """A wrong recipe or setting is refused here, before any work."""
    if recipe == "stock":
        if settings:
            raise UsageError(f"no setting {min(settings)!r}; the stock recipe has none")
        return lambda _, workshop: stock_model(workshop.stock, workshop.rate_hz)
    if recipe not in _TRAINERS:
        raise UsageError(f"no search recipe {recipe!r}; choose from {', '.join(_TRAINERS)}, stock")
    module = import_module(_TRAINERS[recipe])
    return partial(module.train, settings=with_settings(module.DEFAULTS, settings))


def train(
    operations: Sequence[Operation],
    workshop: Workshop,
    *,
    recipe: str = "default",
    settings: Mapping[str, str] | None = None,
) -> Model:
    return trainer(recipe, settings or {})(operations, workshop)
