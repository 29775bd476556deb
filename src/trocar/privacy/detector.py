"""From the cues of pictures to the stretches that are outside the patient."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from trocar.privacy.cues import BLOOD, COOL, FAT, LIT, TISSUE, Cues
from trocar.privacy.lessons import Flags, Lessons

Times = NDArray[np.float64]

_REACH_S = 4.5  # how far from an outside picture a doubtful one is hidden with it
_MARGIN_S = 1.0
_BLANK = 0.05  # of the view lit


def evidence_of_inside(cues: Cues) -> Cues:
    """About 0.7 for a usual view of an operation, and 0 or less for one of the room.

    Hair and iodine can pass for fat, and steel for the room, so those count half.
    """
    return np.asarray(cues[:, TISSUE] + cues[:, BLOOD] + (cues[:, FAT] - cues[:, COOL]) / 2)


@dataclass(frozen=True)
class Detector:
    """A picture is shown only on evidence of tissue: whatever is unfamiliar is hidden."""

    lessons: Lessons = field(default_factory=Lessons)
    outside_below: float = 0.15
    doubtful_below: float = 0.6

    def looks_outside(self, cues: Cues) -> Flags:
        """Each picture judged alone."""
        return self._below(self.outside_below, cues)

    def looks_doubtful(self, cues: Cues) -> Flags:
        """Those with so little tissue that they are hidden if their neighbours give cause."""
        return self._below(self.doubtful_below, cues)

    def share_outside(self, cues: Cues, *, has_scope_mask: bool) -> float:
        """Of the pictures that are not blank. It tells a bench or a room from an operation."""
        cues = cues[cues[:, LIT] > _BLANK]
        if not has_scope_mask:  # then plain red is no sign of a lens against tissue
            cues[:, BLOOD] = 0
        return float(self.looks_outside(cues).mean()) if len(cues) else 1.0

    def stretches(self, cues: Cues, times_s: Times, *, duration_s: float) -> list[list[float]]:
        """Starts and ends. The scope goes out and in through a port, so doubt spreads in time."""
        is_outside, is_doubtful = self.looks_outside(cues), self.looks_doubtful(cues)
        until_s = np.append(times_s[1:], duration_s)
        stretches: list[list[float]] = []
        for first, last in _runs(is_outside):
            earliest_s, latest_s = times_s[first] - _REACH_S, times_s[last] + _REACH_S
            while first and is_doubtful[first - 1] and times_s[first - 1] >= earliest_s:
                first -= 1
            while last + 1 < len(cues) and is_doubtful[last + 1] and times_s[last + 1] <= latest_s:
                last += 1
            start_s = max(float(times_s[first]) - _MARGIN_S, 0.0)
            end_s = min(float(max(times_s[last] + _MARGIN_S, until_s[last])), duration_s)
            while stretches and start_s <= stretches[-1][1]:
                before = stretches.pop()
                start_s, end_s = min(start_s, before[0]), max(end_s, before[1])
            stretches.append([start_s, end_s])
        return stretches

    def _below(self, level: float, cues: Cues) -> Flags:
        like_outside, like_inside = self.lessons.recall(cues)
        return (evidence_of_inside(cues) < level) & ~like_inside | like_outside


def _runs(flags: Flags) -> list[list[int]]:
    """The first and last index of each."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return list((edges.reshape(-1, 2) - (0, 1)).tolist())
