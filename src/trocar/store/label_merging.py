"""Merging label histories: those of cases that are joined, or a backup's into a case's own."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from trocar.labels.names import OUTSIDE_TRACK, name_key
from trocar.privacy.stretches import keeping_hides
from trocar.store import labels
from trocar.store.authorship import authorship, combined, credited, overlaid
from trocar.store.cases import Case
from trocar.store.retiming import Retiming
from trocar.store.revisions import OpenMark, Revision
from trocar.store.store import Store
from trocar.timeline import Timeline

_SetKey = tuple[str, str]


def joined_history(histories: Iterable[tuple[Sequence[Revision], Retiming]]) -> list[Revision]:
    """Several cases' histories as one, as if they had been labelled one after the other."""
    joined: list[Revision] = []
    references: dict[str, _SetKey] = {}
    for history, retiming in histories:
        before = _in_force(joined)
        for revision in history:
            key, timeline = _set_key(revision), retiming.timeline(revision.timeline)
            marks = tuple(
                OpenMark(retiming.start(at_s), label)
                for at_s, label in revision.marks
                if retiming.holds(at_s)
            )
            judged = retiming.timeline(revision.judged)
            authors = {who: retiming.timeline(its) for who, its in authorship(revision).items()}
            if earlier := before.get(key):
                revision = replace(revision, track=earlier.track, annotator=earlier.annotator)
                timeline = Timeline([*earlier.timeline, *timeline])
                marks = tuple(sorted([*earlier.marks, *marks]))
                judged = Timeline([*earlier.judged, *judged])
                authors = combined(authorship(earlier), authors)
            if revision.is_reference:
                references.setdefault(key[0], key)
            moved = replace(revision, timeline=timeline, marks=marks, judged=judged)
            joined.append(credited(moved, authors))
    return _renumbered(joined, references=set(references.values()))


def add_history(store: Store, case: Case, revisions: Sequence[Revision]) -> list[Revision]:
    """Add the revisions that a case lacks. Its own sets stay in force, and stay the references.

    The hides of both sides apply. Returns the other sets for which that left labels in the
    history alone.
    """
    with store.catalogue.writing():
        own = labels.history(store, case)
        if not (new := _lacking(own, revisions)):
            return []
        in_force, offered = _in_force(own), set(map(_identity, revisions))
        new = [
            replace(one, track=mine.track, annotator=mine.annotator)
            if (mine := in_force.get(_set_key(one)))
            else one
            for one in new
        ]
        theirs = _in_force(new)
        settled = [
            kept
            for key, other in theirs.items()
            if (mine := in_force.get(key))
            and (kept := _settled(mine, other, is_own=_identity(mine) not in offered))
        ]
        references = {
            name_key(one.track): _set_key(one) for one in [*revisions, *own] if one.is_reference
        }
        merged = _renumbered([*own, *new, *settled], references=set(references.values()))
        labels.replace_history(store, case, merged)
        return [
            one
            for one in settled
            if one.track != OUTSIDE_TRACK and one.content != theirs[_set_key(one)].content
        ]


def _lacking(own: Iterable[Revision], offered: Iterable[Revision]) -> list[Revision]:
    """Counted one for one, since a hide, a show and the same hide may fall in one second."""
    unmatched, lacking = Counter(map(_identity, own)), []
    for revision in offered:
        unmatched[identity := _identity(revision)] -= 1
        if unmatched[identity] < 0:
            lacking.append(revision)
    return lacking


def _settled(mine: Revision, theirs: Revision, *, is_own: bool) -> Revision | None:
    """The revision to put in force after `theirs`, unless that may stand.

    A set that the other side merely carries on from is not the case's own.
    """
    winner, loser = (mine, theirs) if is_own else (theirs, mine)
    timeline = winner.timeline
    if mine.track == OUTSIDE_TRACK:
        timeline = keeping_hides(timeline, of=loser.timeline)
    if not is_own and timeline == theirs.timeline:
        return None
    origin = f"restored revision {mine.number}"
    if timeline != mine.timeline:
        origin += ", with the hides of a backup"
    settled = replace(
        winner, timeline=timeline, action="restored", origin=origin, file="", with_previous=False
    )
    return credited(settled, overlaid(authorship(winner), authorship(loser)))


def _renumbered(revisions: Sequence[Revision], *, references: set[_SetKey]) -> list[Revision]:
    last = {_set_key(revision): number for number, revision in enumerate(revisions, 1)}
    chosen = {last[key] for key in references}
    return [
        replace(revision, number=number, is_reference=number in chosen)
        for number, revision in enumerate(revisions, 1)
    ]


def _in_force(revisions: Iterable[Revision]) -> dict[_SetKey, Revision]:
    return {_set_key(revision): revision for revision in revisions}


def _set_key(revision: Revision) -> _SetKey:
    return name_key(revision.track), name_key(revision.annotator)


def _identity(revision: Revision) -> tuple[object, ...]:
    spans = frozenset((s.start_s, s.end_s, name_key(s.label), s.source) for s in revision.timeline)
    marks = tuple((time_s, name_key(label)) for time_s, label in revision.marks)
    return _set_key(revision), revision.saved_at, spans, marks
