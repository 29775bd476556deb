"""The one function that says what an audience may see of a case's pictures."""

from trocar.library.insets import insets_of
from trocar.library.privacy import WithheldError, privacy_of
from trocar.library.privacy_survey import detector_of, views_of, voter_of
from trocar.privacy.boxes import Box
from trocar.privacy.censor import Censor
from trocar.store import Case, Store


def censor_of(store: Store, case: Case) -> Censor:
    """What may be seen of a case by anyone but its owner. Every picture that leaves asks it."""
    privacy = privacy_of(store, case)
    if privacy.is_withheld:
        raise WithheldError(
            f"nearly all of {case.name} looks like a view from outside the body. If it is "
            "a bench or microscope recording, say so with `trocar outside not-endoscopic`"
        )
    boxes = found_boxes(store, case)
    return Censor(
        views_of(store, case),
        boxes_during=lambda start_s, end_s: [b for b in boxes if b.is_during(start_s, end_s)],
        known=privacy.outside,
        corrections=privacy.corrections,
        detector=detector_of(store) if privacy.is_endoscopic else None,
        voter=voter_of(store, case) if privacy.is_endoscopic else None,
    )


def found_boxes(store: Store, case: Case) -> list[Box]:
    """The boxes that detectors have found in a case."""
    return insets_of(store, case) if privacy_of(store, case).is_endoscopic else []
