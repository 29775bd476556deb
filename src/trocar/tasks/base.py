"""The Task and Recipe protocols. Subclass them to inherit their default methods."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from trocar.encoder import FeatureRows
from trocar.errors import UsageError
from trocar.training import Arrays, Model, Operation, Run, TunedEncoders
from trocar.training.arrays import Times

if TYPE_CHECKING:
    from torch import nn

Settings = TypeVar("Settings")
Predictor = TypeVar("Predictor", covariant=True)  # a loaded model; each task defines its methods


@dataclass(frozen=True)
class TuningPlan:
    """What a recipe needs from encoder tuning."""

    steps: int | None = None  # None lets the labels decide
    held_out: bool = False  # whether to tune encoders for validation too


class Recipe(Protocol[Settings, Predictor]):
    """One way to train and run a task's model. Running one must not import PyTorch."""

    defaults: Settings  # a dataclass, whose fields are the names that `--set` takes

    @property
    def load(self) -> Callable[[Model], Predictor]:
        """What makes a trained model ready to run; usually the predictor's class."""

    def tuning_plan(self, settings: Settings) -> TuningPlan | None:
        """None if the recipe does not use the shared tuned encoder."""
        return None

    def train(
        self, operations: Sequence[Operation], settings: Settings, encoders: TunedEncoders, run: Run
    ) -> Model: ...

    def refit(
        self, operations: Sequence[Operation], settings: Settings, encoders: TunedEncoders, run: Run
    ) -> Model:
        """Train for `--quick`, on an earlier run's encoders. A recipe may skip its slow parts."""
        return self.train(operations, settings, encoders, run)

    def network(self, model: Model) -> "nn.Module | None":
        """The PyTorch network that follows a trained model's encoder, if one does."""
        return None


class Task(Protocol[Predictor]):
    """Something that is learnt from some cases and then computed for all, such as phases."""

    name: str
    track: str | None  # the label track that it cannot be trained without, if there is one

    @property
    def recipes(self) -> Mapping[str, Recipe[Any, Predictor]]:
        """The recipes by name, including "default"."""

    def apply(
        self, model: Model, features: FeatureRows, times_s: Times, duration_s: float
    ) -> Arrays:
        """A model's results for one case, which the library stores."""

    def learns_from(self, track: str) -> bool:
        return track == self.track

    def can_learn(self, operations: Sequence[Operation]) -> bool:
        """Whether there are the labels that it needs."""
        return self.track is None or any(op.tracks.get(self.track) for op in operations)

    def recipe(self, name: str) -> Recipe[Any, Predictor]:
        if name not in self.recipes:
            raise UsageError(
                f"no {self.name} recipe {name!r}; choose from {', '.join(self.recipes)}"
            )
        return self.recipes[name]
