"""Which column of a table is which."""

from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from trocar.errors import InputError
from trocar.labels.columns import (
    NEVER_PHASES,
    Column,
    column_at,
    find_columns,
    plain_words,
    track_of,
)
from trocar.labels.names import name_key
from trocar.labels.options import ROLES, Choice
from trocar.labels.sheets import Cell, Sheet, as_text
from trocar.timeline import PHASE_TRACK


@dataclass(slots=True)
class Layout:
    columns: dict[str, Column]  # by role
    extras: list[tuple[Column, str]] = field(default_factory=list)  # more labels, and their track
    flags: list[Column] = field(default_factory=list)  # each is 1 while its heading applies

    def text(self, row: list[Cell], role: str) -> str:
        return as_text(row[self.columns[role].index]) if role in self.columns else ""

    def roles(self, width: int) -> list[str]:
        """Each column's role, or `-`."""
        found = {column.index: role for role, column in self.columns.items() if role in ROLES}
        found |= {column.index: "extra" for column, _ in self.extras}
        return [found.get(index, "-") for index in range(width)]


def unsure(path: Path, cause: str) -> InputError:
    return InputError(f"{path}: {cause}", code="needs_columns")


def chosen_layout(path: Path, sheet: Sheet, choices: list[Choice]) -> Layout:
    layout = Layout({})
    keys = list(map(name_key, sheet.header))
    for role, name in choices:
        if name.isdecimal() and len(name) < 4 and 1 <= int(name) <= len(keys):
            index = int(name) - 1
        elif keys.count(name_key(name)) == 1:
            index = keys.index(name_key(name))
        else:
            raise unsure(path, f"no one of its {len(keys)} columns is {name!r}")
        column = column_at(index, heading := sheet.header[index])
        if role != "extra":
            layout.columns[role] = column
        else:
            kind = track_of(heading)
            track = kind if kind and kind != PHASE_TRACK else f"{heading or 'column'} {index + 1}"
            layout.extras.append((column, heading if heading and not kind else track))
    for role, (column, *_) in find_columns(sheet.header).items():
        if role not in ROLES:  # which cannot be chosen, and so cannot be left out
            layout.columns[role] = column
    return layout


def usual_track(heading: str) -> str:
    """A table of tools or of events is no set of phases."""
    kinds = map(track_of, plain_words(heading).split())
    return next((kind for kind in kinds if kind and kind in NEVER_PHASES), PHASE_TRACK)


def mostly_repeats(labels: list[str]) -> bool:
    """As the labels do in a table with a row for each frame or second."""
    return len(labels) > 10 and sum(a == b for a, b in pairwise(labels)) >= (len(labels) - 1) / 2
