"""A trained model as data: its encoder, its weight files and its metadata."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import Field, dataclass, field, fields, is_dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeVar, cast

from trocar.encoder import Encoder

Files = dict[str, bytes]  # *.onnx and *.safetensors, by name


@dataclass(frozen=True, kw_only=True)
class Metadata:
    """The metadata of every model. A recipe subclasses it to add what its predictor needs.

    A field is JSON or a dataclass. `field(metadata={"key": ...})` gives its name in model files.
    """

    labels: Sequence[str] = ()
    estimate: Mapping[str, float] | None = None  # scores on held-out operations, in percent
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class ProcedureName:
    """What a phase model's procedure was called when it was trained."""

    name: str = ""
    is_named: bool = False  # by a person


AnyMetadata = TypeVar("AnyMetadata", bound=Metadata)


@dataclass(frozen=True, eq=False)
class Model:
    """A trained model. It may go to another hospital, so it holds no frame and no case name."""

    task: str
    recipe: str
    encoder: Encoder  # whose features it reads
    rate_hz: float  # of the library that it was trained in
    about: Mapping[str, Any]  # the metadata exactly as stored, since the id is a hash of it
    files: Mapping[str, bytes] = field(default_factory=dict)
    renamed: Mapping[str, str] = field(default_factory=dict)
    """By a label as it was taught, the name that the library has given it since."""

    @classmethod
    def of(
        cls, task: str, recipe: str, encoder: Encoder, rate_hz: float, about: Metadata, files: Files
    ) -> Self:
        return cls(task, recipe, encoder, rate_hz, _to_json(about), files)

    def read(self, kind: type[AnyMetadata]) -> AnyMetadata:
        """The metadata, as its recipe's own subclass."""
        return cast(AnyMetadata, _from_json(kind, self.about))

    @cached_property
    def metadata(self) -> Metadata:
        """With each class's label by its present name. Merged classes have the same one."""
        taught = self.read(Metadata)
        return replace(taught, labels=[self.renamed.get(one, one) for one in taught.labels])

    @cached_property
    def procedure(self) -> ProcedureName:
        return cast(ProcedureName, _from_json(ProcedureName, self.about.get("procedure", {})))

    @cached_property
    def step_s(self) -> float:
        """The time between a search model's descriptors."""
        return float(self.about.get("step_s", 1 / self.rate_hz))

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
    def id(self) -> str:
        return hashlib.sha256(json.dumps(self.manifest, sort_keys=True).encode()).hexdigest()[:12]


# Not pydantic: every search reads metadata, and importing pydantic would slow its start.
def _from_json(kind: Any, value: Any) -> Any:
    if not (isinstance(kind, type) and is_dataclass(kind)):
        return value
    stored = [(one, key) for one in fields(kind) if (key := _key(one)) in value]
    return kind(**{one.name: _from_json(one.type, value[key]) for one, key in stored})


def _to_json(value: Any) -> Any:
    if not is_dataclass(value):
        return value
    return {_key(one): _to_json(getattr(value, one.name)) for one in fields(value)}


def _key(one: Field[Any]) -> str:
    return str(one.metadata.get("key", one.name))
