"""Editing a case's phases and out-of-body track one step at a time, with undo."""

from bisect import bisect_right
from dataclasses import dataclass
from typing import Literal

from trocar.errors import UsageError
from trocar.library.annotation.edits import Change, MoveBoundary, Paint, Split, changed, is_open
from trocar.library.base import LibraryBase
from trocar.library.phases import fill_gaps, predicted_phases
from trocar.library.privacy import OUTSIDE_TRACK, privacy_of
from trocar.privacy.stretches import INSIDE, OUTSIDE, without
from trocar.store import Case, Store, labels
from trocar.timeline import PHASE_TRACK, Span, Timeline

EDITABLE_TRACKS = (PHASE_TRACK, OUTSIDE_TRACK)
_EDITED, _ACCEPTED, _UNDONE, _REDONE = "edited", "accepted", "undone", "redone"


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


Edit = Change | Accept | Undo | Redo
_Step = tuple[str, int | None, int]  # a track, and its revisions before and after


@dataclass(frozen=True, slots=True)
class EditState:
    version: str  # differs whenever the labels, or the prediction around them, do
    can_undo: bool
    can_redo: bool


class Editing(LibraryBase):
    def edit_state(self, case: str) -> EditState:
        found = self.store.cases[case]
        history = _history(self.store, found)
        done, undone = _steps(history)
        return EditState(_version(self.store, history), can_undo=bool(done), can_redo=bool(undone))

    def edit_labels(
        self, case: str, *, edit: Edit, track: str = PHASE_TRACK, version: str | None = None
    ) -> None:
        """Change what `phases` gives, or the out-of-body track, and save it.

        Raises StaleLabelsError if `version` is no longer that of `edit_state`.
        """
        store = self.store
        if track not in EDITABLE_TRACKS:
            raise UsageError(f"cannot edit {track!r}; choose {' or '.join(EDITABLE_TRACKS)}")
        with store.catalogue.writing():
            found = store.cases[case]
            if version not in (None, _version(store, _history(store, found))):
                raise labels.StaleLabelsError(f"the labels of {found.name} were changed elsewhere")
            if isinstance(edit, Undo | Redo):
                track, timeline, origin = _stepped(store, found, edit)
            elif track == PHASE_TRACK:
                timeline = _edited_phases(store, found, edit)
                origin = _ACCEPTED if isinstance(edit, Accept) else _EDITED
            else:
                timeline, origin = _edited_corrections(store, found, edit), _EDITED
            labels.write(store, found, track, timeline, origin=origin)


def phases_of(store: Store, case: Case) -> tuple[Timeline, Timeline]:
    """The saved phases of a case, and the predicted ones."""
    saved = labels.current(store, case, track=PHASE_TRACK).get(PHASE_TRACK, Timeline())
    model = store.models.active().get("phases")
    return saved, predicted_phases(store, case, model) if model else Timeline()


def _edited_phases(store: Store, case: Case, edit: Change | Accept) -> Timeline:
    saved, predicted = phases_of(store, case)
    seen = fill_gaps(saved, predicted)
    if isinstance(edit, Accept):
        if not predicted:
            raise UsageError("there is no prediction to accept; train a phase model first")
        if unended := next(filter(is_open, saved), None):
            raise UsageError(f"{unended.label} has no end yet; mark its end first")
        return seen
    wanted = changed(seen, edit, duration_s=case.duration_s)
    # What the person left to the model stays the model's, so that a better one can redraw it.
    guessed = [span for span in wanted if span.source == "model" and not _overlaps(span, saved)]
    if isinstance(edit, Split):  # the model would join the halves again
        guessed = list(set(guessed) & set(seen))
    kept = Timeline(set(wanted) - set(guessed))
    # But the model fills no short gap, so a guess in one would vanish unless it is saved.
    refilled = fill_gaps(kept, predicted)
    return Timeline([*kept, *(span for span in guessed if not _overlaps(span, refilled))])


def _overlaps(span: Span, phases: Timeline) -> bool:
    first = bisect_right(phases.spans, span.start_s, key=lambda each: each.end_s)
    return first < len(phases) and phases.spans[first].start_s < span.end_s


def _edited_corrections(store: Store, case: Case, edit: Change | Accept) -> Timeline:
    privacy = privacy_of(store, case)
    if isinstance(edit, Paint) and edit.label in (OUTSIDE, INSIDE):
        said = [Span(edit.start_s, min(edit.end_s, case.duration_s), edit.label)]
    elif isinstance(edit, MoveBoundary):
        before = privacy.outside
        after = changed(before, edit, duration_s=case.duration_s)
        said = [Span(span.start_s, span.end_s, OUTSIDE) for span in without(after, before)]
        said += [Span(span.start_s, span.end_s, INSIDE) for span in without(before, after)]
    else:
        raise UsageError(f"on {OUTSIDE_TRACK}, move a boundary or paint {OUTSIDE} or {INSIDE}")
    return Timeline([*without(privacy.corrections, said), *said]).joined()


def _stepped(store: Store, case: Case, edit: Undo | Redo) -> tuple[str, Timeline, str]:
    done, undone = _steps(_history(store, case))
    if not (steps := done if isinstance(edit, Undo) else undone):
        raise UsageError(f"there is nothing to {edit.kind}")
    track, before, after = steps[-1]
    number, origin = (before, _UNDONE) if isinstance(edit, Undo) else (after, _REDONE)
    return track, labels.revision_at(store, case, number).timeline if number else Timeline(), origin


def _history(store: Store, case: Case) -> list[labels.Step]:
    every = labels.steps(store, case)
    return [one for one in every if one.is_reference and one.track in EDITABLE_TRACKS]


def _steps(history: list[labels.Step]) -> tuple[list[_Step], list[_Step]]:
    """What can be undone and redone. It is replayed from the history, so it outlasts a page."""
    done: list[_Step] = []
    undone: list[_Step] = []
    latest: dict[str, int] = {}
    for one in history:
        if one.origin == _UNDONE and done:
            undone.append(done.pop())
        elif one.origin == _REDONE and undone:
            done.append(undone.pop())
        elif one.origin in (_EDITED, _ACCEPTED):
            done.append((one.track, latest.get(one.track), one.number))
            undone.clear()
        else:  # one key too many must not take back a whole import
            done, undone = [], []
        latest[one.track] = one.number
    return done, undone


def _version(store: Store, history: list[labels.Step]) -> str:
    in_force = {one.track: one.number for one in history}
    model = store.models.active().get("phases")
    numbers = (in_force.get(track, 0) for track in EDITABLE_TRACKS)
    return "-".join([*map(str, numbers), model.id if model else "none"])
