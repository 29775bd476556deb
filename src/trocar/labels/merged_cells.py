"""A coarse label that is named once, above the finer ones that it covers."""

from collections.abc import Sequence
from itertools import pairwise

from trocar.labels.columns import NEVER_PHASES, TRACKS, Column, track_of
from trocar.labels.sheets import Row, as_text

_DEPTHS = list(TRACKS.values())


def coarse_to_fine(columns: Sequence[Column]) -> list[Column]:
    """By the kinds that their headings name, or else from left to right."""
    depths = {one: _DEPTHS.index(kind) for one in columns if (kind := track_of(one.heading))}
    if len(depths) == len(columns):
        return sorted(columns, key=depths.__getitem__)
    return sorted(columns, key=lambda one: (track_of(one.heading) in NEVER_PHASES, one.index))


def carry_down(rows: Sequence[Row], columns: Sequence[Column], *, start: Column) -> None:
    """Fill the empty cells of one case's coarser columns, in the rows that have a finer label."""
    for depth, column in reversed(list(enumerate(columns[:-1]))):
        index, finer = column.index, [one.index for one in columns[depth + 1 :]]
        named = [row for _, row in rows if row[index] != ""]
        # A column that repeats its label means nothing by an empty cell. Nor does one whose
        # labels have rows and times to themselves, as a tier of ELAN has.
        repeats = any(a[index] == b[index] != "" for (_, a), (_, b) in pairwise(rows))
        alone = [row for row in named if row[start.index] != "" and not any(row[i] for i in finer)]
        if repeats or len(alone) > len(named) / 2 or track_of(column.heading) in NEVER_PHASES:
            continue
        above = ""
        for _, row in rows:
            if row[index] != "" or any(row[one.index] != "" for one in columns[:depth]):
                above = as_text(row[index])
            elif any(row[i] != "" for i in finer):
                row[index] = above
