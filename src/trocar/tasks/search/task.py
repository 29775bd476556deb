"""The search task: a case's features to the arrays that the index reads."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from trocar.encoder import FeatureRows
from trocar.index.codes import pack_descriptors, pack_sketches
from trocar.index.sketch import sketch
from trocar.index.steps import reduced
from trocar.tasks.base import Recipe, Task
from trocar.tasks.search.base import Describer
from trocar.training import Arrays, Model
from trocar.training.arrays import Times


class SearchTask(Task[Describer]):
    name = "search"
    track = None

    @property
    def recipes(self) -> Mapping[str, Recipe[Any, Describer]]:
        from trocar.tasks.search.recipes import RECIPES  # not at start-up: most commands need none

        return RECIPES

    def apply(
        self, model: Model, features: FeatureRows, times_s: Times, duration_s: float
    ) -> Arrays:
        arrays = pack_descriptors(describer(model).case(features, times_s, duration_s))
        return arrays | pack_sketches(reduced(features, sketch), times_s)


SEARCH = SearchTask()


@lru_cache(maxsize=2)
def describer(model: Model) -> Describer:
    return SEARCH.recipe(model.recipe).load(model)
