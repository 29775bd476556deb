"""Exemplars: pictures that a person corrected. A picture very like one goes the same way."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trocar.privacy.cues import COOL, PALETTE, Cues
from trocar.privacy.stretches import INSIDE, OUTSIDE
from trocar.timeline import Timeline

Flags = NDArray[np.bool_]
Exemplar = Sequence[float]
"""1 for outside or 0 for inside, and then a palette."""

# Cosines of palettes. Showing takes the closer likeness.
_ALIKE_TO_HIDE, _ALIKE_TO_SHOW, _REPEAT = 0.85, 0.9, 0.97
_MOST_A_CASE = 24  # of each kind
_TOO_COOL_TO_SHOW = 0.25
_TOO_COMMON = 0.1


class Exemplars:
    """A nearest-neighbour classifier of palettes."""

    def __init__(self, exemplars: ArrayLike = ()) -> None:
        rows = np.array(exemplars, np.float32)
        self._palettes = [rows[rows[:, 0] == kind, 1:] if len(rows) else rows for kind in (1, 0)]

    def matches(self, cues: Cues) -> tuple[Flags, Flags]:
        """Which pictures are like one said to be outside, and which like one said to be inside.

        None shows the blue and green of a theatre, so one careless mark does not open a library.
        """
        outside, inside = (_likeness(cues, palettes) for palettes in self._palettes)
        like_inside = (inside >= _ALIKE_TO_SHOW) & (cues[:, COOL] < _TOO_COOL_TO_SHOW)
        return (outside >= _ALIKE_TO_HIDE) & (outside >= inside), like_inside & (inside > outside)


def exemplars_from(
    cues: Cues, times_s: NDArray[np.float64], corrections: Timeline, *, looked_outside: Flags
) -> list[Exemplar]:
    """The frames of one case on which a person overruled the untaught detector."""
    said_outside, said_inside = (
        corrections.sample(times_s, labels=[s for s in corrections.labels if s.casefold() == label])
        >= 0
        for label in (OUTSIDE, INSIDE)
    )
    palettes = cues[:, PALETTE]
    # People hide generously, and for other reasons. What looks like much of the rest of the
    # operation says nothing about the room.
    rest = palettes[~said_outside & ~looked_outside]
    missed = palettes[said_outside & ~looked_outside]
    rest = rest[:: len(rest) // 1000 + 1]
    missed = missed[(missed @ rest.T >= _ALIKE_TO_HIDE).sum(axis=1) <= _TOO_COMMON * len(rest)]
    false_alarms = palettes[said_inside & ~said_outside & looked_outside]
    return [
        [kind, *palette.astype(float).round(3).tolist()]
        for kind, wrong in ((1, missed), (0, false_alarms))
        for palette in _varied(wrong)
    ]


def _likeness(cues: Cues, palettes: Cues) -> Cues:
    """Of each picture, to the palette most like it. In batches, or a long case takes gigabytes."""
    if not len(palettes):
        return np.zeros(len(cues), np.float32)
    batches = np.array_split(cues[:, PALETTE], len(cues) // 1000 + 1)
    return np.concatenate([(batch @ palettes.T).max(axis=1) for batch in batches])


def _varied(palettes: Cues) -> list[Cues]:
    """A few that stand for all: each is the one least like those before."""
    chosen: list[Cues] = []
    palettes = palettes[palettes.any(axis=1)]
    likeness = np.zeros(len(palettes))
    while len(chosen) < _MOST_A_CASE and (likeness < _REPEAT).any():
        chosen.append(palettes[likeness.argmin()])
        likeness = np.maximum(likeness, palettes @ chosen[-1])
    return chosen
