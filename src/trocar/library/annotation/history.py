"""Who did what in a case: the authors of its labels, and its changes in order of time."""

from dataclasses import dataclass, replace
from typing import Literal

from trocar.labels.names import OUTSIDE_TRACK, name_key
from trocar.library.annotation.apart import drafting_annotators
from trocar.store import Case, Store, boxes, fields, labels, notes
from trocar.store.authorship import authorship, differences
from trocar.store.revisions import Revision
from trocar.timeline import PHASE_TRACK, Timeline


@dataclass(frozen=True, slots=True)
class Authored:
    """A stretch of one track in which one person said that a label is present, or absent."""

    track: str
    label: str | None  # None stands for any label that no other stretch names there
    start_s: float
    end_s: float
    author: str  # empty for work from before authors were kept


@dataclass(frozen=True, slots=True, kw_only=True)
class CaseChange:
    kind: Literal["labels", "note", "box", "field"]
    action: str
    author: str  # this and `saved_at` may be empty for work from before they were kept
    saved_at: str
    subject: str  # the track, the note's text, the box's kind or the field's name and value
    start_s: float | None = None  # the stretch that it touched, if it has one
    end_s: float | None = None
    revision: Revision | None = None  # for labels; `restore_labels` takes its number


def label_authors(store: Store, case: str | Case) -> list[Authored]:
    """Who gave the labels that count, and every hide and show."""
    found, listed = store.cases[case], []
    for one in labels.sets(store, found):
        if not (one.is_reference or one.track == OUTSIDE_TRACK) or not (one.labels or one.judged):
            continue
        if one.is_reference and not one.inherited and one.track != OUTSIDE_TRACK:
            listed.append(Authored(one.track, None, 0.0, found.duration_s, one.author))
            continue
        spellings = {name_key(label): label for label in one.labels}
        listed += [
            Authored(one.track, spellings.get(span.label), span.start_s, span.end_s, author)
            for author, spans in authorship(one).items()
            for span in spans
        ]
    return listed


def case_history(
    store: Store, case: str | Case, *, offset: int = 0, limit: int | None = None
) -> list[CaseChange]:
    """Each revision of a case's labels, and its present notes, boxes and fields, newest first.

    The steps of labelling apart are left out until that set is finished.
    """
    found = store.cases[case]
    drafting = drafting_annotators(labels.summaries(store, found))
    history = labels.history(store, found)
    changes = [
        CaseChange(
            kind="labels",
            action=one.action,
            author=one.author,
            saved_at=one.saved_at,
            subject=one.track,
            revision=one,
        )
        for one in history
        if one.track != PHASE_TRACK or name_key(one.annotator) not in drafting
    ]
    changes += _other_work(store, found)
    newest = sorted(changes, key=lambda change: change.saved_at)[::-1][offset:][:limit]
    return [_located(change, history) for change in newest]


def _located(change: CaseChange, history: list[Revision]) -> CaseChange:
    """With the stretch in which its revision differs from the one before it in the same set."""
    if (new := change.revision) is None:
        return change
    earlier = (one for one in reversed(history) if one.number < new.number)
    key = new.track, new.annotator
    old = next(
        (one for one in earlier if (one.track, one.annotator) == key), Revision.blank(new.track)
    )
    changed: Timeline = differences(old, new)
    times_s = [time_s for span in changed for time_s in (span.start_s, span.end_s)]
    times_s += [mark.time_s for mark in {*old.marks} ^ {*new.marks}]
    return replace(change, start_s=min(times_s, default=None), end_s=max(times_s, default=None))


def _other_work(store: Store, case: Case) -> list[CaseChange]:
    values = fields.of_case(store, case)
    changes = [
        CaseChange(kind="field", action="set", subject=f"{name}: {values[name]}", **by._asdict())
        for name, by in fields.signatures(store, case).items()
        if name in values
    ]
    changes += [
        CaseChange(
            kind="note",
            action="pinned",
            author=note.author,
            saved_at=note.saved_at,
            subject=note.text,
            start_s=note.time_s,
            end_s=note.time_s,
        )
        for note in notes.find(store, case=case)
    ]
    changes += [
        CaseChange(
            kind="box",
            action="hidden" if hides else "shown",
            subject=box.kind,
            start_s=box.start_s,
            end_s=box.end_s,
            **by._asdict(),
        )
        for box, hides, by in boxes.of_case(store, case)
    ]
    return changes
