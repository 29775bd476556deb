"""Training a search model by the name of its recipe."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from types import MappingProxyType

from trocar.errors import UsageError
from trocar.learning import Model, Operation, Workshop
from trocar.retrieval.stock import stock_model

# By recipe, the module with its `train(operations, workshop, settings)`.
_TRAINERS = {
    "default": "trocar.retrieval.default_training",
    "paper": "trocar.retrieval.paper_training",
}


def train(
    operations: Sequence[Operation],
    workshop: Workshop,
    *,
    recipe: str = "default",
    settings: Mapping[str, str] = MappingProxyType({}),
) -> Model:
    if recipe == "stock":
        if settings:
            raise UsageError(f"no setting {min(settings)!r}; the stock recipe has none")
        return stock_model(workshop.stock, workshop.rate_hz)
    if recipe not in _TRAINERS:
        raise UsageError(f"no search recipe {recipe!r}; choose from {', '.join(_TRAINERS)}, stock")
    model: Model = import_module(_TRAINERS[recipe]).train(operations, workshop, settings)
    return model
