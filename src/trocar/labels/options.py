"""What a caller knows that a label file may not say."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from trocar.errors import UsageError
from trocar.labels.frames import Extent
from trocar.labels.table_times import UNITS

# `extra` is a further column of labels, for a track of its own; `status` says START or STOP.
ROLES = ("label", "start", "end", "duration", "case", "extra", "status", "track", "annotator")
Choice = tuple[str, str]  # a role, and its column's heading or number from 1
RecordingOf = Callable[[Path, str | None], Extent | None]  # given the file and the case it names


@dataclass(frozen=True, slots=True)
class ReadOptions:
    fps: float | None
    unit: str | None
    columns: list[Choice]
    recording_of: RecordingOf

    def __post_init__(self) -> None:
        if self.fps is not None and not 0 < self.fps < math.inf:
            raise UsageError(f"fps must be above 0, not {self.fps:g}")
        if self.unit is not None and self.unit not in UNITS:
            raise UsageError(f"there is no unit {self.unit!r}; use {', '.join(UNITS)}")


def parse_columns(columns: str | Sequence[str] | None) -> list[Choice]:
    """From `start,end,-,label`, in the table's order, or from `label=Schritt,start=2`."""
    if columns is None:
        return []
    choices = []
    for number, item in enumerate(columns.split(",") if isinstance(columns, str) else columns, 1):
        role, _, column = (part.strip() for part in item.partition("="))
        if role.lower() in ROLES:
            choices.append((role.lower(), column or str(number)))
        elif role not in ("", "-"):
            raise UsageError(f"a column is {', '.join(ROLES)} or - to leave it out, not {role!r}")
    roles = [role for role, _ in choices]
    if not {"label", "start"} <= set(roles):
        raise UsageError("say which column is the label, and which is the start")
    if twice := [role for role in roles if role != "extra" and roles.count(role) > 1]:
        raise UsageError(f"only one column can be the {twice[0]}")
    return choices
