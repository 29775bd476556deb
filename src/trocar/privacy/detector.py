"""From the cues of pictures to the stretches that are outside the patient."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from trocar.privacy.cues import (
    BLOOD,
    COOL,
    DETAIL,
    FAMILIAR,
    FAT,
    FLESH,
    GLOW,
    GREEN,
    GREY,
    LIT,
    NEON,
    PALE,
    TISSUE,
    VOTED,
    Cues,
)
from trocar.privacy.lessons import Flags, Lessons

Times = NDArray[np.float64]

_REACH_S = 4.5  # how far from an outside picture a doubtful one is hidden with it
_MARGIN_S = 1.0
_BLANK = 0.05  # of the view lit
_SOME, _SURE = 0.15, 0.6  # evidence
_SHARP, _CRISP = 0.4, 0.55  # of the view with detail
_WHITE = 0.25  # of the view without colour
_TRACE = 0.05  # of the view with the colours of tissue
# Levels of FLESH: people or a room; more like those than tissue; and three degrees of tissue.
_PEOPLE, _NEUTRAL, FLESHY, _LIKELY, _TISSUE = -0.5, 0.1, 0.4, 0.7, 1.5


def evidence_of_inside(cues: Cues) -> Cues:
    """By colour: about 0.7 for a usual view of an operation, and 0 or less for one of the room.

    Hair and iodine can pass for fat, and steel for the room, so those count half. Fluorescence
    has no natural colours, and counts as sure.
    """
    natural = cues[:, TISSUE] + cues[:, BLOOD] + (cues[:, FAT] - cues[:, COOL]) / 2
    return np.asarray(np.where(_is_fluorescence(cues), np.maximum(natural, _SURE), natural))


def surely_inside(cues: Cues) -> Flags:
    """The pictures of a case that surely show its operation.

    Both votes are sure of them. Where colour is seldom sure, as of an eye under a microscope, the
    second vote may choose alone, if it is sure of half of all that it takes for no room.
    """
    possible = (cues[:, FLESH] > _NEUTRAL) & (cues[:, LIT] > _BLANK) & ~_is_fluorescence(cues)
    evidence, flesh = evidence_of_inside(cues), cues[:, FLESH]
    is_pale_tissue = (evidence >= 2 * _SOME) & (flesh >= _TISSUE) & (cues[:, DETAIL] >= _CRISP)
    by_both = possible & ((evidence >= _SURE) & (flesh >= FLESHY) | is_pale_tissue)
    if by_both.sum() >= possible.sum() / 10:
        return by_both
    by_one = possible & _could_be_tissue(cues) & (flesh >= _LIKELY)
    return by_one if by_one.sum() >= possible.sum() / 2 else np.zeros_like(by_one)


def possibly_inside(cues: Cues) -> Flags:
    """The pictures in natural colours that both votes lean to show."""
    passes = (evidence_of_inside(cues) >= _SOME) & (cues[:, FLESH] >= FLESHY)
    return np.asarray(passes & ~_is_fluorescence(cues))


def plainly_tissue(cues: Cues) -> Flags:
    """For a part of a picture, which has no neighbours and no usual view to be judged by."""
    is_fleshy = (cues[:, VOTED] == 0) | (cues[:, FLESH] >= FLESHY)
    evidence = evidence_of_inside(cues)
    is_red = (evidence >= _SURE) & (cues[:, FLESH] > _PEOPLE)
    return np.asarray((evidence >= 2 * _SOME) & is_fleshy | is_red)


def plainly_room(cues: Cues) -> Flags:
    """For a part of a picture. Only the second vote can tell a room from an instrument."""
    return np.asarray((cues[:, FLESH] < _PEOPLE) & (evidence_of_inside(cues) < _SURE))


def _could_be_tissue(cues: Cues) -> Flags:
    has_trace = cues[:, [TISSUE, FAT, BLOOD]].sum(axis=1) >= _TRACE
    return np.asarray(has_trace & (cues[:, DETAIL] >= _SHARP) & (cues[:, FLESH] >= FLESHY))


def _is_fluorescence(cues: Cues) -> Flags:
    """A green glow among nothing but grey or tissue; or, before the dye comes, tissue in grey.

    The plainer the dye, the less is asked of the second vote, to which it is a strange sight.
    """
    flesh = np.where(cues[:, VOTED] > 0, cues[:, FLESH], _NEUTRAL)
    dye_and_tissue = cues[:, [GREEN, TISSUE, FAT, BLOOD]].sum(axis=1)
    is_vivid = (cues[:, NEON] > 0.01) & (dye_and_tissue + cues[:, PALE] > 0.6)
    is_faint = (cues[:, GLOW] > 0.002) & (dye_and_tissue + cues[:, GREY] > 0.6)
    is_faint &= cues[:, COOL] - cues[:, GREEN] < 0.2
    is_grey = (cues[:, GREY] + cues[:, GREEN] > 0.97) & (cues[:, DETAIL] >= _SHARP / 2)
    is_plain = is_vivid & (cues[:, GREEN] + cues[:, PALE] > 0.85)
    is_dyed = is_plain & (flesh >= _PEOPLE) | (is_vivid | is_faint) & (flesh >= _NEUTRAL)
    is_overlaid = (cues[:, NEON] > 0.02) & (cues[:, COOL] - cues[:, GREEN] < 0.12)
    is_overlaid &= (cues[:, FAMILIAR] >= 0.5) & (cues[:, TISSUE] >= _TRACE) & (flesh >= _PEOPLE)
    return np.asarray(is_dyed | is_overlaid | is_grey & (flesh > _NEUTRAL))


@dataclass(frozen=True)
class Detector:
    """A picture is shown only on evidence of tissue: whatever is unfamiliar is hidden."""

    lessons: Lessons = field(default_factory=Lessons)
    outside_below: float = _SOME
    doubtful_below: float = _SURE
    strange_below: float = 0.83
    """FAMILIAR plus a quarter of the evidence: the weaker its colours, the more it must be."""
    usual_from: float = 0.75
    """The FAMILIAR from which a sharp, fleshy picture is shown, however weak its colours."""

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

    def stretches(
        self, cues: Cues, times_s: Times, *, duration_s: float, are_all_pictures: bool = False
    ) -> list[list[float]]:
        """Starts and ends. The scope goes out and in through a port, so doubt spreads in time.

        A margin covers the pictures between those judged, unless these `are_all_pictures`.
        """
        margin_s = 0 if are_all_pictures else _MARGIN_S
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
            end_s = min(float(max(times_s[last] + margin_s, until_s[last])), duration_s)
            while stretches and start_s <= stretches[-1][1]:
                before = stretches.pop()
                start_s, end_s = min(start_s, before[0]), max(end_s, before[1])
            stretches.append([start_s, end_s])
        return stretches

    def _below(self, level: float, cues: Cues) -> Flags:
        like_outside, like_inside = self.lessons.recall(cues)
        evidence, flesh, familiar = evidence_of_inside(cues), cues[:, FLESH], cues[:, FAMILIAR]
        is_white = (cues[:, GREY] >= _WHITE) & (cues[:, DETAIL] >= _CRISP)  # a bag, or gauze
        is_usual = (familiar + is_white / 10 >= self.usual_from) & _could_be_tissue(cues)
        is_strange = (familiar > 0) & (familiar + evidence / 4 < self.strange_below)
        is_room = (cues[:, VOTED] > 0) & (flesh < _NEUTRAL) & (evidence < _SURE)
        is_room &= familiar < self.usual_from
        fails = (evidence < level) | is_strange & ~_is_fluorescence(cues) | is_room
        # Lessons go by colour, so they do not overrule the sight of people.
        return np.asarray(fails & ~is_usual & ~like_inside | like_outside | (flesh < _PEOPLE))


def _runs(flags: Flags) -> list[list[int]]:
    """The first and last index of each."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return list((edges.reshape(-1, 2) - (0, 1)).tolist())
