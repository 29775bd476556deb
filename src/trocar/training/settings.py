"""A recipe's settings, from what the user typed after `--set`."""

import math
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from trocar.errors import UsageError

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Settings = TypeVar("Settings", bound="DataclassInstance")

_SWITCHES = {"on": True, "off": False, "true": True, "false": False, "yes": True, "no": False}


def with_settings(defaults: Settings, typed: Mapping[str, str]) -> Settings:
    """A copy of a dataclass with some fields changed.

    A field is a str, a bool, a Literal of strings, or an int or float that is not negative.
    Its default may be None.
    """
    kinds = get_type_hints(type(defaults))
    allowed = [field.name for field in fields(defaults)]
    for key in typed:
        if key not in allowed:
            raise UsageError(f"no setting {key!r}; this recipe has {', '.join(allowed)}")
    return replace(defaults, **{key: _read(key, text, kinds[key]) for key, text in typed.items()})


def require_positive(settings: object, *names: str) -> None:
    for name in names:
        if getattr(settings, name) == 0:
            raise UsageError(f"{name} cannot be 0; give a larger number")


def _read(key: str, text: str, kind: Any) -> Any:
    if type(None) in get_args(kind):
        kind = get_args(kind)[0]
    if kind is str:
        return text
    if kind is bool or get_origin(kind) is Literal:
        choices = _SWITCHES if kind is bool else {choice: choice for choice in get_args(kind)}
        if text.lower() not in choices:
            raise UsageError(f"{key} cannot be {text!r}; choose from {', '.join(choices)}")
        return choices[text.lower()]
    try:
        number = kind(text)
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        wanted = "a whole number" if kind is int else "a number"
        raise UsageError(f"{key} cannot be {text!r}; give {wanted}, 0 or more")
    return number
