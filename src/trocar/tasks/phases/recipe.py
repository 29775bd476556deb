"""What a way of recognising phases must offer. Importing this loads no PyTorch."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Protocol, cast

import numpy as np
from numpy.typing import NDArray

from trocar.encoder import Encoder, FeatureRows
from trocar.errors import UsageError
from trocar.training import Model, Operation, Workshop

RECIPES = ("default", "paper", "hybrid")

Probabilities = NDArray[np.floating[Any]]  # the last axis follows the model's labels
Step = Callable[[NDArray[np.float16], float], Probabilities]  # one frame's features, and its time


@dataclass(frozen=True)
class Fitted:
    encoder: Encoder
    files: Mapping[str, bytes]
    about: Mapping[str, Any] = field(default_factory=dict)  # may hold "estimate" and "notes"


class Trainer(Protocol):
    def fit(
        self,
        operations: Sequence[Operation],
        workshop: Workshop,
        *,
        labels: Sequence[str],
        settings: Mapping[str, str],
    ) -> Fitted:
        """Learn from operations that each have a labelled frame. There are two labels or more."""


class Runner(Protocol):
    """A trained model in use, with no PyTorch."""

    def offline(
        self, model: Model, features: FeatureRows, times_s: NDArray[np.float64]
    ) -> tuple[NDArray[np.int64], Probabilities]:
        """Each frame's class after smoothing, and the probability of every class there."""

    def online(self, model: Model) -> Step:
        """A function to call with one recording's frames, in order. It keeps its own state."""


def trainer(recipe: str) -> Trainer:
    suffix = ".training" if recipe == "default" else "_training"
    return cast(Trainer, import_module(_module(recipe) + suffix))


def runner(recipe: str) -> Runner:
    return cast(Runner, import_module(_module(recipe) + ".inference" * (recipe == "default")))


def _module(recipe: str) -> str:
    if recipe not in RECIPES:
        raise UsageError(f"no phase recipe {recipe!r}; choose from {', '.join(RECIPES)}")
    return f"trocar.tasks.phases.{recipe}"
