"""A trained model, as data."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from numpy.typing import NDArray

from trocar.encoder import Encoder

Task = Literal["phases", "search"]
Arrays = dict[str, NDArray[Any]]
Probabilities = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Model:
    """It may be handed to another hospital, so it holds no frame and no case name."""

    task: Task
    recipe: str
    encoder: Encoder  # whose features it reads
    rate_hz: float  # of the library that it was trained in
    about: Mapping[str, Any] = field(default_factory=dict)  # JSON: labels, settings, estimate
    files: Mapping[str, bytes] = field(default_factory=dict)  # *.onnx and *.safetensors, by name

    @property
    def manifest(self) -> dict[str, Any]:
        """Everything but the weights."""
        return {
            "task": self.task,
            "recipe": self.recipe,
            "encoder": self.encoder.id,
            "rate_hz": self.rate_hz,
            "about": dict(self.about),
            "files": {name: hashlib.sha256(data).hexdigest() for name, data in self.files.items()},
        }

    @cached_property
    def step_s(self) -> float:
        """The time between a search model's descriptors."""
        return float(self.about.get("step_s", 1 / self.rate_hz))

    @cached_property
    def id(self) -> str:
        return hashlib.sha256(json.dumps(self.manifest, sort_keys=True).encode()).hexdigest()[:12]
