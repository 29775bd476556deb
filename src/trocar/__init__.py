"""Search recorded operations by example and read them by phase."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from trocar.errors import InputError, LibraryError, TrocarError, UsageError

if TYPE_CHECKING:
    from trocar.library.modelling.modules import load_module
    from trocar.library.verbs import Library
    from trocar.series import TimeSeries
    from trocar.tables import rows
    from trocar.timeline import Span, Timeline

# Both libraries report usage unless told otherwise before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

__all__ = [
    "InputError",
    "Library",
    "LibraryError",
    "Span",
    "TimeSeries",
    "Timeline",
    "TrocarError",
    "UsageError",
    "load_module",
    "rows",
]

# Imported on first use, so that `trocar --help` does not wait for NumPy.
_HOMES = {
    "Library": "trocar.library.verbs",
    "Span": "trocar.timeline",
    "TimeSeries": "trocar.series",
    "Timeline": "trocar.timeline",
    "load_module": "trocar.library.modelling.modules",
    "rows": "trocar.tables",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'trocar' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
