"""Editing a case's tracks one step at a time, with undo."""

from bisect import bisect_right
from dataclasses import dataclass
from typing import Literal, NamedTuple

from trocar.errors import UsageError
from trocar.labels.names import track_name
from trocar.library.annotation.edits import Change, Marked, MoveBoundary, Paint, Split, changed
from trocar.library.phases import CasePhases, phases_of
from trocar.library.presence.judging import Judge, MoveEdge, judge, moved_edge
from trocar.library.privacy.hiding import OUTSIDE_TRACK, privacy_of
from trocar.privacy.stretches import INSIDE, OUTSIDE, without
from trocar.store import Case, Store, corrections, labels
from trocar.store.revisions import Action, RevisionSummary
from trocar.timeline import PHASE_TRACK, Span, Timeline


@dataclass(frozen=True, slots=True)
class Accept:
    """Keep the predicted phases. They stay the model's: never trained on, never scored against."""

    kind: Literal["accept"] = "accept"


@dataclass(frozen=True, slots=True)
class Undo:
    """Take back the case's last change, on whichever track it was."""

    kind: Literal["undo"] = "undo"


@dataclass(frozen=True, slots=True)
class Redo:
    kind: Literal["redo"] = "redo"


Edit = Change | Accept | Judge | MoveEdge | Undo | Redo


class _SetChange(NamedTuple):
    """What one act did to one set: the numbers of its revisions before and after."""

    track: str
    annotator: str
    before: int | None
    after: int


_Act = list[_SetChange]  # a show changes the set of everybody who hid that stretch


@dataclass(frozen=True, slots=True)
class EditState:
    version: str  # differs whenever the labels, or the prediction around them, do
    can_undo: bool
    can_redo: bool
    can_undo_import: bool  # an import replaced the phases last; `restore_labels` takes it back


def edit_state(store: Store, case: str | Case) -> EditState:
    found = store.cases[case]
    history = _history(store, found)
    done, undone = _acts(history)
    phases = [one for one in labels.summaries(store, found) if one.track == PHASE_TRACK]
    return EditState(
        _version(store, found, history),
        can_undo=bool(done),
        can_redo=bool(undone),
        can_undo_import=len(phases) > 1
        and (phases[-1].action, phases[-1].is_reference) == ("imported", True),
    )


def edit_labels(
    store: Store,
    case: str | Case,
    *,
    edit: Edit,
    track: str = PHASE_TRACK,
    version: str | None = None,
) -> None:
    """Change what `phases` gives, the out-of-body track or what `presence` gives, and save it.

    The tracks of `presence` take `Judge` and `MoveEdge`, and a `Paint` of one label.
    Raises StaleLabelsError if `version` is no longer that of `edit_state`.
    """
    track = track_name(track)
    with store.catalogue.writing():
        found = store.cases[case]
        if version not in (None, _version(store, found, _history(store, found))):
            raise labels.StaleLabelsError(f"the labels of {found.name} were changed elsewhere")
        if isinstance(edit, Undo | Redo):
            _step(store, found, edit)
        elif track not in (PHASE_TRACK, OUTSIDE_TRACK):
            judge(store, found, track, _judgements(store, found, track, edit))
        elif isinstance(edit, Judge | MoveEdge):
            raise UsageError(f"the track {track} has one label at a time; paint it instead")
        elif track == PHASE_TRACK:
            timeline, marks = _edited_phases(store, found, edit)
            action: Action = "accepted" if isinstance(edit, Accept) else "edited"
            labels.write(store, found, track, timeline, marks=marks, action=action)
        else:
            corrections.write(store, found, _said(store, found, edit))


def _judgements(store: Store, case: Case, track: str, edit: Edit) -> list[Judge]:
    match edit:
        case Judge():
            return [edit]
        case MoveEdge():
            return moved_edge(store, case, track, edit)
        case Paint(start_s, end_s, str(label)):
            return [Judge(start_s, end_s, label)]
    raise UsageError(f"on {track}, say that a label is present or absent, or move its edge")


def _edited_phases(store: Store, case: Case, edit: Change | Accept) -> Marked:
    saved, predicted = phases = phases_of(store, case)
    seen, marks = phases.merged(), labels.open_marks(store, case).get(case.id, ())
    if isinstance(edit, Accept):
        if not predicted:
            raise UsageError("there is no prediction to accept; train a phase model first")
        if marks:
            raise UsageError(f"{marks[0].label} has no end yet; mark its end first")
        return Marked(seen)
    wanted, still_open = changed(Marked(seen, marks), edit, duration_s=case.duration_s)
    # What the person left to the model stays the model's, so that a better one can redraw it.
    guessed = [span for span in wanted if span.source == "model" and not _overlaps(span, saved)]
    if isinstance(edit, Split):  # the model would join the halves again
        guessed = list(set(guessed) & set(seen))
    kept = Timeline(set(wanted) - set(guessed))
    # But the model fills no short gap, so a guess in one would vanish unless it is saved.
    refilled = CasePhases(kept, predicted).merged()
    unfilled = (span for span in guessed if not _overlaps(span, refilled))
    return Marked(Timeline([*kept, *unfilled]), still_open)


def _overlaps(span: Span, phases: Timeline) -> bool:
    first = bisect_right(phases.spans, span.start_s, key=lambda each: each.end_s)
    return first < len(phases) and phases.spans[first].start_s < span.end_s


def _said(store: Store, case: Case, edit: Change | Accept) -> list[Span]:
    """The stretches that an edit of the out-of-body track hides or shows."""
    if isinstance(edit, Paint) and edit.label in (OUTSIDE, INSIDE):
        return [Span(edit.start_s, min(edit.end_s, case.duration_s), edit.label)]
    if not isinstance(edit, MoveBoundary):
        raise UsageError(f"on {OUTSIDE_TRACK}, move a boundary or paint {OUTSIDE} or {INSIDE}")
    before = privacy_of(store, case).outside
    after = changed(Marked(before), edit, duration_s=case.duration_s).timeline
    hidden = [Span(span.start_s, span.end_s, OUTSIDE) for span in without(after, before)]
    return hidden + [Span(span.start_s, span.end_s, INSIDE) for span in without(before, after)]


def _step(store: Store, case: Case, edit: Undo | Redo) -> None:
    is_undo = isinstance(edit, Undo)
    done, undone = _acts(_history(store, case))
    if not (acts := done if is_undo else undone):
        raise UsageError(f"there is nothing to {edit.kind}")
    last = labels.last_number(store, case)
    for change in acts[-1]:
        number = change.before if is_undo else change.after
        old = labels.revision_at(store, case, number) if number else None
        labels.write(
            store,
            case,
            change.track,
            old.timeline if old else Timeline(),
            marks=old.marks if old else (),
            judged=old.judged if old else Timeline(),
            annotator=change.annotator,
            action="undone" if is_undo else "redone",
            with_previous=labels.last_number(store, case) > last,
            may_end_hides=True,
        )


def _history(store: Store, case: Case) -> list[RevisionSummary]:
    """The revisions that the page shows: each track's reference, and everybody's corrections."""
    summaries = labels.summaries(store, case)
    return [one for one in summaries if one.track == OUTSIDE_TRACK or one.is_reference]


def _acts(history: list[RevisionSummary]) -> tuple[list[_Act], list[_Act]]:
    """What can be undone and redone. It is replayed from the history, so it outlasts a page."""
    done: list[_Act] = []
    undone: list[_Act] = []
    latest: dict[tuple[str, str], int] = {}
    for one in history:
        owner = one.track, one.annotator
        change = _SetChange(*owner, latest.get(owner), one.number)
        latest[owner] = one.number
        if one.with_previous:
            if one.action == "edited" and done:
                done[-1].append(change)
        elif one.action == "undone" and done:
            undone.append(done.pop())
        elif one.action == "redone" and undone:
            done.append(undone.pop())
        elif one.action in ("edited", "accepted"):
            done.append([change])
            undone.clear()
        else:  # one key too many must not take back a whole import
            done, undone = [], []
    return done, undone


def _version(store: Store, case: Case, history: list[RevisionSummary]) -> str:
    in_force = {one.track: one.number for one in history}
    model = store.models.active().model_for(case, "phases")
    numbers = (in_force[track] for track in sorted(in_force))
    return "-".join([*map(str, numbers), model.id if model else "none"])
