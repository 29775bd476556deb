"""The censor, which decides picture by picture what a viewer or an export may show."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from trocar.privacy.boxes import Box
from trocar.privacy.cues import MINIATURE_SIZE, PALETTE, ColourMeter, Cues
from trocar.privacy.detector import Detector
from trocar.privacy.second_vote import ChangeDetector, Voter
from trocar.privacy.stretches import says_inside
from trocar.privacy.view import View
from trocar.timeline import Span, Timeline
from trocar.video.frame import FRAME_SIZE, Pixels

MARGIN_S = 0.5
_STILL_S, _ROUNDING_S = 1.5, 1e-3
# A jump in colour to or from a doubtful picture is suspect: a cosine of palettes below this.
_UNLIKE = 0.8


class Censor:
    """Hides what is known to be outside and, with a margin, whatever else looks it.

    With no detector, as for a recording that is not endoscopic, it hides only the former.
    """

    def __init__(
        self,
        view_at: Callable[[float], View],
        *,
        boxes_during: Callable[[float, float], Sequence[Box]] = lambda start_s, end_s: (),
        known: Timeline,
        corrections: Timeline,
        detector: Detector | None,
        voter: Voter | None = None,
    ) -> None:
        self.view_at, self.boxes_during = view_at, boxes_during
        self.margin_s = MARGIN_S if detector else 0.0
        cleared = Timeline(Span(s.start_s, s.end_s) for s in corrections if says_inside(s))
        self._known, self._cleared = _edges(known), _edges(cleared.joined())
        self._detector, self._meter_for = detector, lru_cache(1)(ColourMeter)
        self._suspects: deque[Span] = deque()
        self._previous: Cues | None = None
        self._voter, self._changes = voter, ChangeDetector()

    def see(self, square: Callable[[int], Pixels], start_s: float, end_s: float) -> None:
        """`square` gives the picture area, squeezed to a square of the size asked for."""
        if not (detector := self._detector):
            return
        miniature = square(MINIATURE_SIZE)
        cues, before = self._meter_for(self.view_at(start_s)).of(miniature[None]), self._previous
        if self._voter:
            if self._changes.is_new(miniature, cues[0]):
                self._vector = self._voter.vector(square(FRAME_SIZE))
            cues = self._voter.vote(cues, self._vector)
        is_suspect = detector.looks_outside(cues)[0]
        self._previous = None if is_suspect else cues
        if not is_suspect and before is not None and end_s - start_s < MARGIN_S:
            is_jump = cues[0, PALETTE] @ before[0, PALETTE] < _UNLIKE
            is_suspect = is_jump and detector.looks_doubtful(np.concatenate([before, cues])).any()
        if is_suspect and not self._is_cleared(start_s, end_s):
            self._suspects.append(Span(start_s, end_s))

    def hides(self, start_s: float, end_s: float) -> bool:
        """To be asked in order of time."""
        starts_s, ends_s = self._known
        if ((starts_s < end_s - _ROUNDING_S) & (ends_s > start_s + _ROUNDING_S)).any():
            return True
        # A picture that stands for seconds is no step on the way out, and is judged alone.
        is_still = end_s - start_s > _STILL_S
        suspects, margin_s = self._suspects, (0 if is_still else self.margin_s) - _ROUNDING_S
        while suspects and suspects[0].end_s + margin_s <= start_s:
            suspects.popleft()
        is_near = bool(suspects) and suspects[0].start_s - margin_s < end_s
        return is_near and not self._is_cleared(start_s, end_s)

    def _is_cleared(self, start_s: float, end_s: float) -> bool:
        starts_s, ends_s = self._cleared
        return bool(((starts_s < start_s + _ROUNDING_S) & (ends_s > end_s - _ROUNDING_S)).any())


def _edges(timeline: Timeline) -> NDArray[np.float64]:
    """A row of starts, and one of ends."""
    return np.array([(span.start_s, span.end_s) for span in timeline]).reshape(-1, 2).T
