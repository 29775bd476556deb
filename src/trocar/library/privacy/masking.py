"""The one function that says what an audience may see of a case, and stored frames masked by it."""

from dataclasses import dataclass, field

from trocar.errors import InputError
from trocar.library.privacy.burnt_in_text import CaseText
from trocar.library.privacy.case_boxes import boxes_in_force
from trocar.library.privacy.hiding import Privacy, WithheldError, final_privacy_of
from trocar.library.privacy.out_of_body import detector_of, views_of, voter_of
from trocar.privacy.boxes import Box
from trocar.privacy.censor import Censor
from trocar.privacy.frames import masked_frame, within_area
from trocar.privacy.view import find_view
from trocar.store import Case, Store
from trocar.video import PictureArea, Recording

_AHEAD_S = 1  # so that one look serves a viewer's whole piece
_INSTANT_S = 2e-3
_USUAL_ASPECT = 1.5


def censor_of(store: Store, case: Case, *, video: Recording | None) -> Censor:
    """What may be seen of a case by anyone but its owner. Every picture that leaves asks it.

    Give the recording as `video` if its own pictures leave, and each second that is asked about is
    first looked at closely for text. Raises if the case is withheld, or cannot be looked at.
    """
    privacy = cleared(store, case)
    text = CaseText(store, case, recording=(lambda: video) if video else None)
    text.survey()
    return Censor(
        views_of(store, case),
        boxes_during=_Boxes(store, case, text, privacy, looks_closely=video is not None).during,
        known=privacy.outside,
        corrections=privacy.corrections,
        detector=detector_of(store) if privacy.is_endoscopic else None,
        voter=voter_of(store, case) if video and privacy.is_endoscopic else None,
    )


def cleared(store: Store, case: Case) -> Privacy:
    """A case's privacy, provided that any of it may leave."""
    if (privacy := final_privacy_of(store, case)).is_withheld:
        raise WithheldError(
            f"nearly all of {case.name} looks like a view from outside the body; it may be bench "
            "or microscope footage",
            code="withheld",
        )
    return privacy


def safe_frame(store: Store, case: Case, time_s: float) -> bytes | None:
    """The stored JPEG nearest a time, masked; or None where nothing of it may be seen."""
    try:
        censor = censor_of(store, case, video=None)
    except (WithheldError, InputError):  # the latter: its recording is not there to be looked at
        return None
    frames, area = store.files(case).frames, PictureArea(**case.picture_area)
    nearest = frames.nearest(time_s)
    taken_s = float(frames.times_s[nearest])
    instant = taken_s - _INSTANT_S / 2, taken_s + _INSTANT_S
    if censor.hides(*instant):
        return None
    return masked_frame(
        frames[nearest],
        beside=[frames[at] for at in (nearest - 1, nearest + 1) if 0 <= at < len(frames)],
        view=censor.view_at(taken_s),
        covered=[within_area(box.edges, area) for box in censor.boxes_during(*instant)],
        aspect=case.width * (area.right - area.left) / (case.height * (area.bottom - area.top)),
    )


def safe_frame_of_file(jpeg: bytes) -> bytes:
    """A frame of a file that is no case, masked by what can be told from that frame alone."""
    return masked_frame(jpeg, view=find_view([jpeg]), covered=(), aspect=_USUAL_ASPECT)


@dataclass
class _Boxes:
    """A case's boxes, which grow as its text is looked at more closely."""

    store: Store
    case: Case
    text: CaseText
    privacy: Privacy
    looks_closely: bool
    _made_from: list[Box] | None = None
    _in_force: list[Box] = field(default_factory=list)

    def during(self, start_s: float, end_s: float) -> list[Box]:
        if self.looks_closely:
            self.text.look_closely(start_s, start_s, ahead=_AHEAD_S)
        if self._made_from is not self.text.boxes:
            self._made_from = self.text.boxes
            self._in_force = boxes_in_force(self.store, self.case, self.text, self.privacy)
        return [box for box in self._in_force if box.is_during(start_s, end_s)]
