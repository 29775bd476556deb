"""Editing a case's tracks one step at a time."""

from dataclasses import dataclass, replace

from trocar.actor import current_actor
from trocar.errors import UsageError
from trocar.labels.names import name_key, track_name
from trocar.library.annotation import undoing
from trocar.library.annotation.apart import drafting_annotators
from trocar.library.annotation.edit_kinds import (
    Accept,
    Change,
    Check,
    MoveBoundary,
    Paint,
    Redo,
    Undo,
)
from trocar.library.annotation.edits import Marked, changed
from trocar.library.annotation.phase_editing import edited
from trocar.library.phases import phases_of
from trocar.library.presence.judging import Judge, MoveEdge, judge, moved_edge
from trocar.library.presence.tracks import presence_of
from trocar.library.privacy.hiding import OUTSIDE_TRACK, privacy_of
from trocar.library.stretches import edges, snapped, snapped_stretch
from trocar.privacy.stretches import INSIDE, OUTSIDE, without
from trocar.store import Case, Store, corrections, labels
from trocar.store.authorship import claimed
from trocar.store.revisions import Action, Revision, RevisionSummary
from trocar.timeline import PHASE_TRACK, Span, Timeline

Edit = Change | Accept | Check | Judge | MoveEdge | Undo | Redo

_ROUNDING_S = 0.002  # a hide or a show snaps no further, so that it shows no other frame


@dataclass(frozen=True, slots=True)
class EditState:
    version: str  # differs whenever the labels, or the prediction around them, do
    can_undo: bool  # whoever is acting has a change of their own to take back
    can_redo: bool
    can_undo_import: bool  # an import replaced the phases last; `restore_labels` takes it back
    is_drafting: bool  # they have begun to label the case apart, and not yet finished
    last_edited_version: str | None  # if the latest change is theirs, the version it was made on


def edit_state(store: Store, case: str | Case, *, apart: bool = False) -> EditState:
    """What whoever is acting can do next: in the labels that count, or in their own set."""
    found, user = store.cases[case], current_actor().user
    every = labels.summaries(store, found)
    history = _editable(every, apart=apart)
    steps = undoing.own_steps(history)
    phases = [one for one in every if one.track == PHASE_TRACK]
    last_act = max((at for at, one in enumerate(history) if not one.with_previous), default=0)
    is_theirs = bool(history) and history[-1].author == user
    model = _model_id(store, found, apart=apart)
    return EditState(
        _version(history, model),
        can_undo=bool(steps.done),
        can_redo=bool(steps.undone),
        can_undo_import=not apart
        and len(phases) > 1
        and (phases[-1].action, phases[-1].is_reference) == ("imported", True),
        is_drafting=name_key(user) in drafting_annotators(every),
        last_edited_version=_version(history[:last_act], model) if is_theirs else None,
    )


def edit_labels(
    store: Store,
    case: str | Case,
    *,
    edit: Edit,
    track: str = PHASE_TRACK,
    version: str | None = None,
    apart: bool = False,
) -> None:
    """Change what `phases` gives, the out-of-body track or what `presence` gives, and save it.

    The tracks of `presence` take `Judge` and `MoveEdge`, and a `Paint` of one label.
    With `apart`, change your own set of phases, which shows no prediction and counts only once
    `choose_reference` picks it. `Check` finishes it.
    Raises StaleLabelsError if `version` is no longer that of `edit_state`.
    """
    track = track_name(track)
    with store.catalogue.writing():
        found = store.cases[case]
        history = _editable(labels.summaries(store, found), apart=apart)
        is_current = version in (None, _version(history, _model_id(store, found, apart=apart)))
        # Undo needs no more than that one's own changes were all seen.
        if not (is_current or (isinstance(edit, Undo | Redo) and _shows_own(version, history))):
            raise labels.StaleLabelsError(f"the labels of {found.name} were changed elsewhere")
        if isinstance(edit, Undo | Redo):
            predicted = _predicted(store, found, apart=apart)
            undoing.step(store, found, history, is_undo=isinstance(edit, Undo), predicted=predicted)
        elif apart and track != PHASE_TRACK:
            raise UsageError(f"only phases are labelled apart, not {track}")
        elif track not in (PHASE_TRACK, OUTSIDE_TRACK):
            judge(store, found, track, _judgements(store, found, track, edit))
        elif isinstance(edit, Judge | MoveEdge):
            raise UsageError(f"the track {track} has one label at a time; paint it instead")
        elif track == PHASE_TRACK:
            _edit_phases(store, found, edit, apart=apart)
        else:
            corrections.write(store, found, _said(store, found, edit))


def _edit_phases(store: Store, case: Case, edit: Change | Accept | Check, *, apart: bool) -> None:
    annotator = current_actor().user if apart else None
    own = labels.find(store, case, PHASE_TRACK, annotator) or Revision.blank(PHASE_TRACK)
    new = edited(own, _predicted(store, case, apart=apart), edit, duration_s=case.duration_s)
    is_finishing = apart and isinstance(edit, Check)
    painted = []
    if isinstance(edit, Paint) and edit.label:
        stretch_s = snapped_stretch(edit.start_s, edit.end_s, edges(new.timeline))
        painted.append(Span(*stretch_s, edit.label))
    if new.content == own.content and not (is_finishing or painted):
        return
    if apart and not labels.find(store, case, PHASE_TRACK):
        # Or the first set would count at once, and the second person would see it.
        labels.write(store, case, PHASE_TRACK, Timeline(), action="cleared")
    action: Action = "drafted" if apart else "edited"
    if isinstance(edit, Accept | Check):
        action = "accepted" if isinstance(edit, Accept) else "checked"
    labels.write(
        store,
        case,
        PHASE_TRACK,
        new.timeline,
        marks=new.marks,
        judged=new.judged,
        annotator=annotator,
        action=action,
        authors=claimed(painted),
        even_if_same=is_finishing,
    )


def _judgements(store: Store, case: Case, track: str, edit: Edit) -> list[Judge]:
    if isinstance(edit, Paint) and edit.label is not None:
        edit = Judge(edit.start_s, edit.end_s, edit.label)
    if not isinstance(edit, Judge | MoveEdge):
        raise UsageError(f"on {track}, say that a label is present or absent, or move its edge")
    seen, key = presence_of(store, case).tracks.get(track, ()), name_key(edit.label)
    edges_s = {0.0, case.duration_s, *edges(span for span in seen if name_key(span.label) == key)}
    if isinstance(edit, MoveEdge):
        time_s, to_s = snapped(edit.time_s, edges_s), snapped(edit.to_s, edges_s)
        return moved_edge(store, case, track, MoveEdge(time_s, to_s, edit.label))
    start_s, end_s = snapped_stretch(edit.start_s, edit.end_s, edges_s)
    return [replace(edit, start_s=start_s, end_s=end_s)]


def _said(store: Store, case: Case, edit: Change | Accept | Check) -> list[Span]:
    """The stretches that an edit of the out-of-body track hides or shows."""
    before = privacy_of(store, case).outside
    if isinstance(edit, Paint) and edit.label in (OUTSIDE, INSIDE):
        edges_s, end_s = {case.duration_s, *edges(before)}, min(edit.end_s, case.duration_s)
        return [
            Span(*snapped_stretch(edit.start_s, end_s, edges_s, reach_s=_ROUNDING_S), edit.label)
        ]
    if not isinstance(edit, MoveBoundary):
        raise UsageError(f"on {OUTSIDE_TRACK}, move a boundary or paint {OUTSIDE} or {INSIDE}")
    after = changed(Marked(before), edit, duration_s=case.duration_s).timeline
    hidden = [Span(span.start_s, span.end_s, OUTSIDE) for span in without(after, before)]
    return hidden + [Span(span.start_s, span.end_s, INSIDE) for span in without(before, after)]


def _predicted(store: Store, case: Case, *, apart: bool) -> Timeline:
    return Timeline() if apart else phases_of(store, case).predicted


def _editable(every: list[RevisionSummary], *, apart: bool) -> list[RevisionSummary]:
    """The revisions of one's own phases; else of each reference, and everybody's corrections."""
    if apart:
        own = PHASE_TRACK, name_key(current_actor().user)
        return [one for one in every if (one.track, name_key(one.annotator)) == own]
    return [one for one in every if one.track == OUTSIDE_TRACK or one.is_reference]


def _model_id(store: Store, case: Case, *, apart: bool) -> str:
    model = None if apart else store.models.active().model_for(case, "phases")
    return model.id if model else "none"


def _version(history: list[RevisionSummary], model_id: str) -> str:
    in_force = {one.track: one.number for one in history}
    return "-".join([*(str(in_force[track]) for track in sorted(in_force)), model_id])


def _shows_own(version: str | None, history: list[RevisionSummary]) -> bool:
    """Whether a version is as new as the last change of whoever is acting."""
    known, user = {str(one.number): one.number for one in history}, current_actor().user
    seen = max((known.get(part, 0) for part in (version or "").split("-")[:-1]), default=0)
    return all(one.number <= seen for one in history if one.author == user)
