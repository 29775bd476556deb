"""The out-of-body detector: rules that turn the cues of pictures into stretches to hide.

Each picture has a colour score (the first vote), and FLESH and FAMILIAR (the second).
`Detector._is_hidden` weighs them, and `Detector.stretches` spreads the result in time.
"""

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
from trocar.privacy.exemplars import Exemplars, Flags

Times = NDArray[np.float64]

_REACH_S = 4.5  # how far from an outside picture a doubtful one is hidden with it
_MARGIN_S = 1.0
_BLANK = 0.05  # of the view lit
_WEAK_COLOUR, _FAIR_COLOUR, _SURE_COLOUR = 0.15, 0.3, 0.6  # colour scores
_SHARP, _CRISP = 0.4, 0.55  # of the view with detail
_WHITE = 0.25  # of the view without colour
_TRACE = 0.05  # of the view with the colours of tissue
# Levels of FLESH:
_PEOPLE = -0.5  # below it are people, or a room
_NEUTRAL = 0.1  # below it a picture is more like those than like tissue
FLESHY, _LIKELY_FLESH, _SURE_FLESH = 0.4, 0.7, 1.5


def colour_score(cues: Cues) -> Cues:
    """The first vote: about 0.7 for a usual view of an operation, and 0 or less for the room.

    Hair and iodine can pass for fat, and steel for the room, so those count half. Fluorescence
    has no natural colours, and counts as sure.
    """
    natural = cues[:, TISSUE] + cues[:, BLOOD] + (cues[:, FAT] - cues[:, COOL]) / 2
    return np.asarray(np.where(_is_fluorescence(cues), np.maximum(natural, _SURE_COLOUR), natural))


def surely_inside(cues: Cues) -> Flags:
    """The pictures of a case that both votes are sure of.

    Where colour is seldom sure, as of an eye under a microscope, the second vote chooses alone,
    provided that it is sure of half of the candidates.
    """
    colour, flesh = colour_score(cues), cues[:, FLESH]
    candidates = (flesh > _NEUTRAL) & (cues[:, LIT] > _BLANK) & ~_is_fluorescence(cues)
    is_red_tissue = (colour >= _SURE_COLOUR) & (flesh >= FLESHY)
    is_pale_tissue = (colour >= _FAIR_COLOUR) & (flesh >= _SURE_FLESH) & (cues[:, DETAIL] >= _CRISP)
    by_both = candidates & (is_red_tissue | is_pale_tissue)
    if by_both.sum() >= candidates.sum() / 10:
        return by_both
    by_second = candidates & _could_be_tissue(cues) & (flesh >= _LIKELY_FLESH)
    return by_second if by_second.sum() >= candidates.sum() / 2 else np.zeros_like(by_second)


def possibly_inside(cues: Cues) -> Flags:
    """The pictures in natural colours that both votes lean to show."""
    passes = (colour_score(cues) >= _WEAK_COLOUR) & (cues[:, FLESH] >= FLESHY)
    return np.asarray(passes & ~_is_fluorescence(cues))


def plainly_tissue(cues: Cues) -> Flags:
    """For a part of a picture, which has no neighbours and no usual view to be judged by."""
    colour, is_fleshy = colour_score(cues), (cues[:, VOTED] == 0) | (cues[:, FLESH] >= FLESHY)
    is_red = (colour >= _SURE_COLOUR) & (cues[:, FLESH] > _PEOPLE)
    return np.asarray(is_red | (is_fleshy & (colour >= _FAIR_COLOUR)))


def plainly_room(cues: Cues) -> Flags:
    """For a part of a picture. Only the second vote can tell a room from an instrument."""
    return np.asarray((cues[:, FLESH] < _PEOPLE) & (colour_score(cues) < _SURE_COLOUR))


def _could_be_tissue(cues: Cues) -> Flags:
    has_trace = cues[:, [TISSUE, FAT, BLOOD]].sum(axis=1) >= _TRACE
    return np.asarray(has_trace & (cues[:, DETAIL] >= _SHARP) & (cues[:, FLESH] >= FLESHY))


def _is_fluorescence(cues: Cues) -> Flags:
    """Four sights of fluorescence imaging. The plainer the dye, the less FLESH is asked for."""
    flesh = np.where(cues[:, VOTED] > 0, cues[:, FLESH], _NEUTRAL)
    green, grey, pale, neon = (cues[:, each] for each in (GREEN, GREY, PALE, NEON))
    dye_or_tissue = green + cues[:, [TISSUE, FAT, BLOOD]].sum(axis=1)
    drapes = cues[:, COOL] - green
    is_vivid = (neon > 0.01) & (dye_or_tissue + pale > 0.6)
    is_faint = (cues[:, GLOW] > 0.002) & (dye_or_tissue + grey > 0.6) & (drapes < 0.2)
    is_of_this_case = (cues[:, FAMILIAR] >= 0.5) & (cues[:, TISSUE] >= _TRACE)

    on_grey = is_vivid & (green + pale > 0.85) & (flesh >= _PEOPLE)
    on_white_light = (neon > 0.02) & (drapes < 0.12) & is_of_this_case & (flesh >= _PEOPLE)
    among_tissue = (is_vivid | is_faint) & (flesh >= _NEUTRAL)
    before_dye = (grey + green > 0.97) & (cues[:, DETAIL] >= _SHARP / 2) & (flesh > _NEUTRAL)
    return np.asarray(on_grey | on_white_light | among_tissue | before_dye)


@dataclass(frozen=True)
class Detector:
    """The rules, with their thresholds. A picture is shown only on evidence of tissue."""

    exemplars: Exemplars = field(default_factory=Exemplars)
    outside_below: float = _WEAK_COLOUR
    doubtful_below: float = _SURE_COLOUR
    strange_below: float = 0.83
    """The least FAMILIAR plus a quarter of the colour score: a pale picture must be familiar."""
    usual_from: float = 0.75
    """The FAMILIAR from which a sharp, fleshy picture is shown, however weak its colours."""

    def looks_outside(self, cues: Cues) -> Flags:
        """Which pictures are outside, each judged alone."""
        return self._is_hidden(cues, least_colour=self.outside_below)

    def looks_doubtful(self, cues: Cues) -> Flags:
        """Those with so little tissue that they are hidden if their neighbours give cause."""
        return self._is_hidden(cues, least_colour=self.doubtful_below)

    def share_outside(self, cues: Cues, *, has_scope_mask: bool) -> float:
        """The share of lit pictures that look outside. It tells a bench from an operation."""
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

    def _is_hidden(self, cues: Cues, *, least_colour: float) -> Flags:
        colour, flesh, familiar = colour_score(cues), cues[:, FLESH], cues[:, FAMILIAR]
        # Three grounds for hiding.
        lacks_colour = colour < least_colour
        is_strange = (familiar > 0) & (familiar + colour / 4 < self.strange_below)
        is_strange &= ~_is_fluorescence(cues)
        is_room = (cues[:, VOTED] > 0) & (flesh < _NEUTRAL) & (colour < _SURE_COLOUR)
        is_room &= familiar < self.usual_from
        # Two for showing all the same: it is like the rest of its case, or like a corrected one.
        is_white = (cues[:, GREY] >= _WHITE) & (cues[:, DETAIL] >= _CRISP)  # a bag, or gauze
        is_usual = (familiar + is_white / 10 >= self.usual_from) & _could_be_tissue(cues)
        like_outside, like_inside = self.exemplars.matches(cues)
        is_suspect = (lacks_colour | is_strange | is_room) & ~(is_usual | like_inside)
        # Exemplars go by colour, so they do not overrule the sight of people.
        return np.asarray(is_suspect | like_outside | (flesh < _PEOPLE))


def _runs(flags: Flags) -> list[list[int]]:
    """The first and last index of each."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return list((edges.reshape(-1, 2) - (0, 1)).tolist())
