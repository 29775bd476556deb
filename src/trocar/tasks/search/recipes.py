"""What a search recipe provides, and which recipes there are."""

from functools import lru_cache
from importlib import import_module
from typing import Protocol

from trocar.encoder import FeatureRows
from trocar.errors import LibraryError
from trocar.index.steps import Times, Vectors
from trocar.training import Model

# By recipe, the module with its `Describer(model)`, which must not import PyTorch.
_DESCRIBERS = {
    "stock": "trocar.tasks.search.stock",
    "default": "trocar.tasks.search.default.inference",
    "paper": "trocar.tasks.search.paper",
}


class Describes(Protocol):
    """A model at work. Two moments are as alike as the cosine of their mean descriptors."""

    def case(self, features: FeatureRows, times_s: Times, duration_s: float) -> Vectors:
        """A descriptor no longer than 1 for each of `step_count(duration_s, model.step_s)`."""

    def clip(self, features: FeatureRows, times_s: Times, duration_s: float) -> Vectors:
        """The one descriptor of a clip or a still that has no operation around it."""


@lru_cache(maxsize=2)
def describer(model: Model) -> Describes:
    if model.recipe not in _DESCRIBERS:
        raise LibraryError(
            f"the search model's recipe is {model.recipe!r}, not one of {', '.join(_DESCRIBERS)}"
        )
    loaded: Describes = import_module(_DESCRIBERS[model.recipe]).Describer(model)
    return loaded
