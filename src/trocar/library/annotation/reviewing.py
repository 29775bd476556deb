"""The review queue, and the stretches of a case where the model is unsure."""

from dataclasses import dataclass, replace
from typing import Literal

from trocar.clock import format_time
from trocar.library.privacy.hiding import privacy_by_case_id
from trocar.library.timelines import CaseTimeline, timelines
from trocar.privacy.stretches import without
from trocar.store import Case, Store, labels
from trocar.timeline import PHASE_TRACK, UNLABELLED, Timeline

DOUBTFUL_BELOW = 0.6
_JOINED_GAP_S = 8
# People leave the ends of a recording unlabelled on purpose.
_DONE_SHARE = 0.85

LabelStatus = Literal["person", "partly", "accepted", "predicted", "none"]


@dataclass(frozen=True, slots=True)
class ReviewItem:
    case: str
    need: float  # the share of the case whose phases are expected to be wrong or missing
    reason: str
    look_at_s: float


def doubts(store: Store, case: str | Case) -> Timeline:
    """The stretches where the model is unsure of the phase, and no person has labelled it."""
    found = store.cases[case]
    if (model := store.models.active().model_for(found, "phases")) is None:
        return Timeline()
    results = store.files(found).results(model)
    classes = UNLABELLED * (results["confidence"] >= DOUBTFUL_BELOW)
    unsure = Timeline.from_samples(
        results["starts_s"], classes, labels=["doubtful"], end_s=found.duration_s
    )
    # Confidence flickers about the threshold, and a person wants few places to look at.
    padded = (replace(span, end_s=span.end_s + _JOINED_GAP_S) for span in unsure)
    joined = [replace(s, end_s=s.end_s - _JOINED_GAP_S) for s in Timeline(padded).joined()]
    said = labels.find(store, found, PHASE_TRACK)
    return without(joined, [*said.by_people, *said.judged] if said else ())


def review_queue(store: Store, *, procedure: str | None = None) -> list[ReviewItem]:
    """The cases that wait for a person, the neediest first: of one `procedure`, or of all."""
    if not store.exists:
        return []
    cases, privacy = timelines(store).cases, privacy_by_case_id(store)
    if procedure is not None:
        own = store.models.active().procedures.named(procedure).case_ids
        cases = tuple(one for one in cases if one.case.id in own)
    queue = []
    for one in cases:
        if label_status(one) not in _DONE:
            queue.append(_waiting(one))
        elif one.case.id in privacy and privacy[one.case.id].is_withheld:
            reason = "It looks like no view from inside a patient. Say whether it is endoscopic."
            queue.append(ReviewItem(one.case.name, 0.0, reason, 0.0))
    # Once there are predictions to check, an archive's untaught cases must not crowd them out.
    is_taught = any(one.predicted for one in cases)
    untaught = {one.case.name for one in cases if is_taught and not one.timeline}
    return sorted(queue, key=lambda waiting: (waiting.case in untaught, -waiting.need))


_DONE = ("person", "accepted")


def label_status(one: CaseTimeline) -> LabelStatus:
    saved = one.labelled
    if any(mark.time_s >= saved.end_s for mark in one.marks):
        return "partly"
    if not saved:
        return "predicted" if one.timeline else "none"
    if (
        sum(span.duration_s for span in (*saved, *one.left_empty))
        < _DONE_SHARE * one.case.duration_s
    ):
        return "partly"
    return "person" if all(span.source == "person" for span in saved) else "accepted"


def _waiting(one: CaseTimeline) -> ReviewItem:
    name, duration_s = one.case.name, one.case.duration_s
    guessed = set(one.timeline) - set(one.labelled)
    wrong_s = {span: span.duration_s * (1 - (span.confidence or 0)) for span in guessed}
    if not wrong_s:
        need = 1 - sum(span.duration_s for span in (*one.labelled, *one.left_empty)) / duration_s
        reason = f"{need:.0%} of it is not labelled." if one.labelled else "It has no phases yet."
        return ReviewItem(name, need, reason, min(one.labelled.end_s, duration_s))
    worst = max(wrong_s, key=lambda span: (wrong_s[span], -span.start_s))
    need = sum(wrong_s.values()) / duration_s
    reason = (
        f"About {need:.0%} may be wrong. Look first at {worst.label}, "
        f"from {format_time(worst.start_s)}."
        if need >= 0.005
        else "The model is sure of it, but nobody has checked."
    )
    return ReviewItem(name, need, reason, worst.start_s)
