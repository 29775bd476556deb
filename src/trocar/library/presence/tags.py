"""Tags: labels that are taught by a few right and wrong marks, and then found everywhere."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from trocar.clock import parse_time
from trocar.errors import Message, UsageError
from trocar.labels.names import checked_name, name_key, some_of
from trocar.library.presence.detectors import detector_of, learn_again, marked_cases
from trocar.library.presence.judging import Judge, judge
from trocar.privacy.stretches import without
from trocar.progress import Progress, silent
from trocar.store import Case, Store, labels
from trocar.timeline import Span, Timeline
from trocar.training.judged import TAG_TRACK, of_label

MOST_MARKS = 1000  # in one call
MOST_TAGS = 100


class Hit(Protocol):
    """A hit of any search."""

    @property
    def case(self) -> str: ...
    @property
    def start_s(self) -> float: ...
    @property
    def end_s(self) -> float: ...


Moment = Hit | tuple[str | Case, str | float, str | float]  # a case, a start and an end


@dataclass(frozen=True, slots=True)
class Tag:
    name: str
    right: int  # stretches in which a person says that it is present
    wrong: int
    cases: int  # that have any of those
    is_learnt: bool
    estimate: Mapping[str, float] | None  # in percent, on the marks of cases that were left out
    notes: Sequence[str]


def teach_tag(
    store: Store,
    name: str,
    *,
    right: Iterable[Moment] = (),
    wrong: Iterable[Moment] = (),
    progress: Progress = silent,
) -> Tag:
    """Add marks to a tag, new or old, learn it from all its marks, and find it in every case.

    A new mark overrules an old one. The marks are labels on the track "tags".
    """
    name, known = checked_name(name, of="tag"), marked_cases(store)
    name = next((one for one in known if name_key(one) == name_key(name)), name)
    good, bad = ([_mark(store, moment, name) for moment in moments] for moments in (right, wrong))
    if len(good) + len(bad) > MOST_MARKS:
        raise UsageError(f"save at most {MOST_MARKS} marks at once, not {len(good) + len(bad)}")
    if name not in known and not good:
        raise UsageError(f"the new tag {name!r} needs a moment that is marked right")
    if name not in known and len(known) >= MOST_TAGS:
        raise UsageError(f"a library has at most {MOST_TAGS} tags; remove one first")
    with store.catalogue.writing():
        for case in {case.id: case for case, _ in (*good, *bad)}.values():
            rights, wrongs = ([s for its, s in marks if its.id == case.id] for marks in (good, bad))
            if any(not without([span], rights) for span in wrongs):
                raise UsageError(f"a moment of {case.name} is marked both right and wrong")
            said = [Judge(span.start_s, span.end_s, name, False) for span in wrongs]
            said += [Judge(span.start_s, span.end_s, name, True) for span in rights]
            judge(store, case, TAG_TRACK, said)
    name = _spelling(store, name)
    learn_again(store, name, progress=progress)
    return _summary(store, name, marked_cases(store)[name])


def tags(store: Store) -> list[Tag]:
    """Every tag, with its marks counted and its held-out score."""
    return [_summary(store, name, case_ids) for name, case_ids in marked_cases(store).items()]


def remove_tag(store: Store, name: str) -> None:
    """Take a tag's marks away, and so its predictions. Each case's history keeps the marks."""
    with store.catalogue.writing():
        name = _spelling(store, name)
        for case in filter(None, map(store.cases.with_id, marked_cases(store)[name])):
            for one in labels.sets(store, case):
                if one.track == TAG_TRACK and name in one.labels:
                    present, judged = (
                        Timeline(span for span in spans if span.label != name)
                        for spans in (one.timeline, one.judged)
                    )
                    labels.write(
                        store,
                        case,
                        TAG_TRACK,
                        present,
                        judged=judged,
                        annotator=one.annotator,
                        action="cleared",
                    )
    learn_again(store, name)  # with no marks, which erases what was learnt


def _spelling(store: Store, name: str) -> str:
    known = marked_cases(store)
    if found := next((one for one in known if name_key(one) == name_key(name)), None):
        return found
    raise UsageError(f"there is no tag {name!r}; the tags are: {some_of(known) or 'none yet'}")


def _mark(store: Store, moment: Moment, name: str) -> tuple[Case, Span]:
    if isinstance(moment, tuple | list):
        case, start, end = moment
        return store.cases[case], Span(parse_time(start), parse_time(end), name)
    return store.cases[moment.case], Span(moment.start_s, moment.end_s, name)


def _summary(store: Store, name: str, case_ids: Sequence[int]) -> Tag:
    right = wrong = 0
    for case in filter(None, map(store.cases.with_id, case_ids)):
        if marks := labels.find(store, case, TAG_TRACK):
            right += len(present := of_label(marks.timeline, name))
            wrong += len(without(of_label(marks.judged, name), present))
    tag = detector_of(store, name, store.models.active()["search"])
    estimate, notes = tag.detector.estimate if tag else None, []
    if tag is None:
        text = "It is not looked for until one moment is marked right and one wrong."
        notes.append(Message(text, code="tag_needs_marks"))
    elif estimate is None:
        text = "It has no score until two cases have both right and wrong marks."
        notes.append(Message(text, code="tag_needs_marks"))
    return Tag(name, right, wrong, len(case_ids), tag is not None, estimate, notes)
