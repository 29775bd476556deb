"""Recipe settings: dataclasses filled from the text after `--set`, and checked by pydantic."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Annotated, Any, Literal, TypeVar

from trocar.errors import UsageError

# What the papers' recipes do with their image network, and the one that they start from.
Weights = Literal["tuned", "last-stage", "frozen", "untrained"]
WeightsSetting = Literal["auto", Weights]  # tuned on a GPU, and frozen on a CPU
RESNET_18 = "resnet18.tv_in1k"

Settings = TypeVar("Settings", bound=Any)

_NUMBERS = (int, float, int | None, float | None)


def parse_settings(defaults: Settings, typed: Mapping[str, object]) -> Settings:
    """A copy of a dataclass with some fields changed. Numbers must be finite and not negative."""
    from pydantic import Field, TypeAdapter, ValidationError

    kinds: dict[str, Any] = {field.name: field.type for field in fields(defaults)}
    values = {}
    for key, given in typed.items():
        if key not in kinds:
            raise UsageError(f"no setting {key!r}; this recipe has {', '.join(kinds) or 'none'}")
        kind = kinds[key]
        checked: Any = (
            Annotated[kind, Field(ge=0, allow_inf_nan=False)] if kind in _NUMBERS else kind
        )
        text = str(given) if kind is str else str(given).lower()
        try:
            values[key] = TypeAdapter(checked).validate_python(text)
        except ValidationError as error:
            reason = "choose from on, off" if kind is bool else error.errors()[0]["msg"].lower()
            raise UsageError(f"{key} cannot be {given!r}; {reason}") from None
    return replace(defaults, **values)


def require_positive(settings: object, *names: str) -> None:
    for name in names:
        if getattr(settings, name) == 0:
            raise UsageError(f"{name} cannot be 0; give a larger number")
