"""Undo and redo. Each person has their own, replayed from the history to outlast a page."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from trocar.actor import current_actor
from trocar.clock import format_time
from trocar.errors import UsageError
from trocar.library.annotation.phase_editing import refilled
from trocar.library.stretches import cuts, rejoined
from trocar.privacy.stretches import joined_by_source, without
from trocar.roles import OWNER
from trocar.store import Case, Store, labels
from trocar.store.authorship import (
    Authorship,
    authorship,
    combined,
    common,
    credited,
    differences,
    less,
    unshared,
)
from trocar.store.revisions import Revision, RevisionSummary
from trocar.timeline import PHASE_TRACK, Span, Timeline
from trocar.training.judged import is_presence_track

_UNDOABLE = ("edited", "drafted", "accepted", "checked")


class _SetChange(NamedTuple):
    """What one act did to one set: the numbers of its revisions before and after."""

    track: str
    annotator: str
    before: int | None
    after: int


_Act = list[_SetChange]  # a show changes the set of everybody who hid that stretch


@dataclass(frozen=True, slots=True)
class Steps:
    """What one person can undo and redo, the latest last."""

    done: list[_Act] = field(default_factory=list)
    undone: list[_Act] = field(default_factory=list)


def own_steps(history: Sequence[RevisionSummary]) -> Steps:
    """Those of whoever is acting. Edits from before authors were kept are the owner's."""
    by_author, actor = _replayed(history), current_actor()
    own, unsigned = by_author[actor.user], by_author[""]
    if actor.interface == "web" and actor.user != OWNER.name:
        return own
    return Steps(unsigned.done + own.done, own.undone or unsigned.undone)


def step(
    store: Store,
    case: Case,
    history: Sequence[RevisionSummary],
    *,
    is_undo: bool,
    predicted: Timeline,
) -> None:
    """Undo or redo one act, and leave what colleagues have done since as it is."""
    steps, verb = own_steps(history), "undo" if is_undo else "redo"
    if not (acts := steps.done if is_undo else steps.undone):
        raise UsageError(f"you have nothing to {verb} in this case")
    for at, change in enumerate(acts[-1]):
        after = labels.revision_at(store, case, change.after)
        before = (
            labels.revision_at(store, case, change.before)
            if change.before
            else Revision.blank(after.track)
        )
        start, goal = (after, before) if is_undo else (before, after)
        now = labels.find(store, case, change.track, change.annotator) or start
        if (now.content, authorship(now)) != (start.content, authorship(start)):
            if (clash_s := _clash_s(now, start, goal)) is not None:
                raise UsageError(
                    f"you cannot {verb} your last change, because {_editors(history, change)} "
                    f"changed the same stretch since, at {format_time(clash_s)}"
                )
            goal = _patched(now, start, goal, predicted)
        labels.write(
            store,
            case,
            change.track,
            goal.timeline,
            marks=goal.marks,
            judged=goal.judged,
            annotator=change.annotator,
            action="undone" if is_undo else "redone",
            with_previous=at > 0,
            may_end_hides=True,
            authors=authorship(goal),
            even_if_same=True,  # the history must show the step, or it would be offered for ever
        )


def _replayed(history: Iterable[RevisionSummary]) -> defaultdict[str, Steps]:
    by_author: defaultdict[str, Steps] = defaultdict(Steps)
    latest: dict[tuple[str, str], int] = {}
    for one in history:
        key, own, unsigned = (one.track, one.annotator), by_author[one.author], by_author[""]
        change = _SetChange(*key, latest.get(key), one.number)
        latest[key] = one.number
        if one.with_previous:
            if one.action == "edited" and own.done:
                own.done[-1].append(change)
        elif one.action == "undone":
            _move_last(own.done or unsigned.done, own.undone, key)
        elif one.action == "redone":
            _move_last(own.undone or unsigned.undone, own.done, key)
        elif one.action in _UNDOABLE:
            own.done.append([change])
            own.undone.clear()
            unsigned.undone.clear()
        else:  # one key too many must not take back an import, or reach beneath one
            for steps in by_author.values():
                for acts in (steps.done, steps.undone):
                    touched = [n for n, act in enumerate(acts, 1) if key in (c[:2] for c in act)]
                    del acts[: len(acts) if steps in (own, unsigned) else max(touched, default=0)]
    return by_author


def _move_last(acts: list[_Act], to: list[_Act], key: tuple[str, str]) -> None:
    if acts and key in (change[:2] for change in acts[-1]):
        to.append(acts.pop())


def _editors(history: Iterable[RevisionSummary], change: _SetChange) -> str:
    later = (one for one in history if one.number > change.after and one.track == change.track)
    names = {one.author for one in later} - {current_actor().user, ""}
    return " or ".join(sorted(names)) or "somebody"


def _changed(first: Revision, second: Revision) -> Timeline:
    """Where two revisions differ in what people said, or in who said it."""
    ours, theirs, nothing = authorship(first), authorship(second), Timeline()
    by_author = (
        unshared(ours.get(who, nothing), theirs.get(who, nothing)) for who in {*ours, *theirs}
    )
    spans = [*differences(first, second), *(span for spans in by_author for span in spans)]
    if is_presence_track(first.track):
        return Timeline(spans)
    # With one label at a time, a change of one label is a change of them all.
    every = {"", *first.labels, *second.labels}
    return Timeline(replace(span, label=label) for span in spans for label in every)


def _clash_s(now: Revision, start: Revision, goal: Revision) -> float | None:
    """The first time at which both the step and somebody since have changed the labels."""
    times_s = [span.start_s for span in common(_changed(start, goal), _changed(start, now))]
    times_s += [mark.time_s for mark in {*start.marks} - {*goal.marks} - {*now.marks}]
    theirs = less(now.by_people, start.by_people)
    times_s += [at_s for at_s, _ in {*goal.marks} - {*start.marks} if theirs.label_at(at_s)]
    return min(times_s, default=None)


def _patched(now: Revision, start: Revision, goal: Revision, predicted: Timeline) -> Revision:
    """`now`, but as `goal` wherever that differs from `start`."""
    changed = _changed(start, goal)

    def patch(ours: Timeline, theirs: Timeline) -> Timeline:
        return Timeline([*less(ours, changed), *common(theirs, changed)])

    ours, theirs, nothing = authorship(now), authorship(goal), Timeline()
    authors: Authorship = combined(
        {who: patch(ours.get(who, nothing), theirs.get(who, nothing)) for who in {*ours, *theirs}}
    )
    said, judged = patch(now.by_people, goal.by_people), patch(now.judged, goal.judged).joined()
    marks = {*now.marks} - ({*start.marks} - {*goal.marks}) | ({*goal.marks} - {*start.marks})
    patched = replace(now, marks=tuple(sorted(marks)), judged=judged)
    accepted = _patched_accepted(now, start, goal)
    if now.track != PHASE_TRACK:
        spans = joined_by_source([*said, *less(accepted, said)])
        return credited(replace(patched, timeline=spans), authors)
    cuts_s = cuts(now.timeline) - (cuts(start.timeline) - cuts(goal.timeline))
    cuts_s |= cuts(goal.timeline) - cuts(start.timeline)
    spans = rejoined(_cut([*said, *without(accepted, [*said, *judged])], cuts_s), cuts_s=cuts_s)
    return credited(refilled(replace(patched, timeline=spans), predicted, like=goal), authors)


def _patched_accepted(now: Revision, start: Revision, goal: Revision) -> list[Span]:
    """Predictions that were saved. They are nobody's word, so they never stand in a step's way."""
    ours, before, after = (
        Timeline(span for span in one.timeline if span.source != "person")
        for one in (now, start, goal)
    )
    gained = less(after, before)
    return [*without(less(ours, less(before, after)), gained), *gained]


def _cut(spans: Iterable[Span], cuts_s: Iterable[float]) -> Timeline:
    timeline = Timeline(spans)
    for cut_s in cuts_s:
        timeline = Timeline([*timeline.within(0, cut_s), *timeline.within(cut_s, timeline.end_s)])
    return timeline
