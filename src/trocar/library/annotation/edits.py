"""Edits of a timeline, as pure functions of the timeline that a person sees.

If you edit a prediction, only the time that you name or relabel becomes your label. The rest stays
the model's: you may never have watched it, and your labels are trained on.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from trocar.clock import format_time
from trocar.errors import UsageError
from trocar.labels.names import name_key
from trocar.store.revisions import OpenMark
from trocar.timeline import Span, Timeline

_SHORTEST_S = 0.001
MARK_WIDTH_S = 0.03
"""How long after an open mark an edit still points at it. It is less than a frame."""


@dataclass(frozen=True, slots=True)
class Mark:
    """`label` begins here. With no label, a gap begins.

    In a gap or a prediction it is open: it labels no time until a later mark ends it, so
    that what nobody watched never becomes truth. Within a person's span it holds to its end.
    """

    time_s: float
    label: str | None = None
    kind: Literal["mark"] = "mark"


@dataclass(frozen=True, slots=True)
class Paint:
    """`label` holds over a stretch. With no label, the stretch is cleared."""

    start_s: float
    end_s: float
    label: str | None = None
    kind: Literal["paint"] = "paint"


@dataclass(frozen=True, slots=True)
class MoveBoundary:
    """The boundary at `time_s` moves, but not past the far end of a span that it bounds."""

    time_s: float
    to_s: float
    kind: Literal["move"] = "move"


@dataclass(frozen=True, slots=True)
class Split:
    time_s: float
    kind: Literal["split"] = "split"


@dataclass(frozen=True, slots=True)
class Merge:
    """The span at `time_s` takes in the next one."""

    time_s: float
    kind: Literal["merge"] = "merge"


@dataclass(frozen=True, slots=True)
class Rename:
    """The span at `time_s` gets another label, or is confirmed with its own."""

    time_s: float
    label: str
    kind: Literal["rename"] = "rename"


_AtATime = MoveBoundary | Split | Merge | Rename
Change = Mark | Paint | _AtATime


class Marked(NamedTuple):
    """Phases as a person sees them, with the beginnings that have no end yet."""

    timeline: Timeline
    marks: Sequence[OpenMark] = ()


def changed(before: Marked, change: Change, *, duration_s: float) -> Marked:
    """The timeline must have one label at a time, and so has the result."""
    timeline, marks = before
    if isinstance(change, Mark):
        timeline, marks = _marked(before, change, duration_s=duration_s)
    elif isinstance(change, Paint):
        timeline = _changed_spans(timeline, change, duration_s=duration_s)
        marks = [mark for mark in marks if not change.start_s <= mark.time_s < change.end_s]
    elif mark := _pointed_at(before, change):
        timeline, marks = _changed_mark(before, mark, change, duration_s=duration_s)
    else:
        timeline = _changed_spans(timeline, change, duration_s=duration_s)
    theirs = Timeline(_persons(timeline))
    return Marked(timeline, tuple(sorted(m for m in marks if theirs.label_at(m.time_s) is None)))


def _changed_spans(timeline: Timeline, change: Paint | _AtATime, *, duration_s: float) -> Timeline:
    match change:
        case Paint(start_s, end_s, label):
            return _painted(timeline, start_s, min(end_s, duration_s), label)
        case MoveBoundary(time_s, to_s):
            return _moved(timeline, time_s, max(to_s, 0.0), duration_s=duration_s)
        case Split(time_s):
            span = _span_at(timeline, time_s)
            halves = _part(span, span.start_s, time_s) + _part(span, time_s, span.end_s)
            return _swapped(timeline, [span], halves)
        case Merge(time_s):
            return _merged(timeline, _span_at(timeline, time_s))
        case Rename(time_s, label):
            span = _span_at(timeline, time_s)
            return _swapped(timeline, [span], [Span(span.start_s, span.end_s, label)])


def _marked(before: Marked, new: Mark, *, duration_s: float) -> Marked:
    timeline, marks, time_s = before.timeline, list(before.marks), new.time_s
    if not 0 <= time_s < duration_s:
        raise UsageError(f"the case runs from 0 to {duration_s:g} s, not to {time_s:g} s")
    span = next((s for s in reversed(_persons(timeline)) if s.start_s <= time_s), None)
    running = max((mark for mark in marks if mark.time_s <= time_s), default=None)
    if running and (span is None or span.start_s < running.time_s):
        marks.remove(running)
        if time_s >= running.time_s + MARK_WIDTH_S:
            timeline = _painted(timeline, running.time_s, time_s, running.label)
    elif span and time_s < span.end_s:
        return Marked(_painted(timeline, time_s, span.end_s, new.label), marks)
    return Marked(timeline, marks if new.label is None else [*marks, OpenMark(time_s, new.label)])


def _pointed_at(before: Marked, change: _AtATime) -> OpenMark | None:
    """The open mark that a change is about. A merge is also about one that comes next."""
    times_s = [change.time_s]
    if isinstance(change, Merge):
        times_s += [s.end_s for s in before.timeline if s.start_s <= change.time_s < s.end_s]
    reach_s = _SHORTEST_S / 2 if isinstance(change, MoveBoundary) else MARK_WIDTH_S
    for time_s in times_s:
        for mark in before.marks:
            if -_SHORTEST_S / 2 < time_s - mark.time_s < reach_s:
                return mark
    return None


def _changed_mark(before: Marked, mark: OpenMark, change: _AtATime, *, duration_s: float) -> Marked:
    others = [each for each in before.marks if each != mark]
    match change:
        case Rename(_, label):
            return Marked(before.timeline, [*others, OpenMark(mark.time_s, label)])
        case MoveBoundary(_, to_s):
            return _moved_mark(Marked(before.timeline, others), mark, to_s, duration_s=duration_s)
        case Merge(time_s) if time_s < mark.time_s:  # the span before takes it in
            return Marked(before.timeline, others)
    raise UsageError(f"{mark.label} has no end yet; mark its end first")


def _moved_mark(rest: Marked, mark: OpenMark, to_s: float, *, duration_s: float) -> Marked:
    """A person's span that ends at the mark goes with it."""
    timeline, from_s, theirs = rest.timeline, mark.time_s, _persons(rest.timeline)
    ending = next((span for span in theirs if abs(span.end_s - from_s) < _SHORTEST_S / 2), None)
    taken_s = [(span.start_s, span.end_s) for span in theirs]
    taken_s += [(other.time_s, other.time_s + MARK_WIDTH_S) for other in rest.marks]
    earliest_s = max((end_s for start_s, end_s in taken_s if start_s < from_s), default=0.0)
    limit_s = min((start_s for start_s, _ in taken_s if start_s > from_s), default=duration_s)
    to_s = max(min(to_s, limit_s - MARK_WIDTH_S), ending.start_s if ending else earliest_s)
    if ending and to_s > ending.end_s:
        timeline = _painted(timeline, ending.end_s, to_s, ending.label)
    elif ending and to_s < ending.end_s:
        timeline = _painted(timeline, to_s, ending.end_s, None)
    return Marked(timeline, [*rest.marks, OpenMark(to_s, mark.label)])


def _persons(spans: Iterable[Span]) -> list[Span]:
    return [span for span in spans if span.source == "person"]


def _painted(timeline: Timeline, start_s: float, end_s: float, label: str | None) -> Timeline:
    new = Span(start_s, end_s, label or "")
    rest = [*timeline.within(0, start_s), *timeline.within(end_s, timeline.end_s)]
    if label is None:
        return Timeline(rest)
    for span in rest.copy():
        is_same = span.source == "person" and name_key(span.label) == name_key(label)
        if is_same and (span.end_s == start_s or span.start_s == end_s):
            rest.remove(span)
            new = Span(min(new.start_s, span.start_s), max(new.end_s, span.end_s), span.label)
    return Timeline([*rest, new])


def _moved(timeline: Timeline, time_s: float, to_s: float, *, duration_s: float) -> Timeline:
    before = next((span for span in timeline if abs(span.end_s - time_s) < _SHORTEST_S / 2), None)
    after = next((span for span in timeline if abs(span.start_s - time_s) < _SHORTEST_S / 2), None)
    bounded = [span for span in (before, after) if span]
    if not bounded:
        raise UsageError(f"there is no boundary at {format_time(time_s, decimals=3)}")
    earlier_s = [span.end_s for span in timeline if span.end_s <= bounded[0].start_s]
    later_s = [span.start_s for span in timeline if span.start_s >= bounded[-1].end_s]
    to_s = max(to_s, before.start_s if before else max(earlier_s, default=0.0))
    end_s = after.end_s if after else min(later_s, default=duration_s)
    to_s = min(to_s, end_s)
    moved = _part(before, before.start_s, to_s) if before else []
    moved += _part(after, to_s, end_s) if after else []
    timeline = _swapped(timeline, bounded, moved)
    if before and before.source == "model" and to_s > before.end_s:
        return _painted(timeline, before.end_s, to_s, before.label)
    if after and after.source == "model" and to_s < after.start_s:
        return _painted(timeline, to_s, after.start_s, after.label)
    return timeline


def _merged(timeline: Timeline, span: Span) -> Timeline:
    following = next((each for each in timeline if each.start_s >= span.end_s), None)
    if following is None:
        raise UsageError(f"nothing follows {span.label!r} to merge it with")
    if span.source == "model" and following.label != span.label:
        return _painted(timeline, span.end_s, following.end_s, span.label)
    merged = Span(span.start_s, following.end_s, span.label)
    if span.source == following.source == "model":
        merged = replace(span, end_s=following.end_s)
    return _swapped(timeline, [span, following], [merged])


def _span_at(timeline: Timeline, time_s: float) -> Span:
    for span in timeline:
        if span.start_s <= time_s < span.end_s:
            return span
    raise UsageError(f"nothing is labelled at {format_time(max(time_s, 0))}")


def _part(span: Span, start_s: float, end_s: float) -> list[Span]:
    return [replace(span, start_s=start_s, end_s=end_s)] if start_s < end_s else []


def _swapped(timeline: Timeline, old: list[Span], new: list[Span]) -> Timeline:
    return Timeline([*(span for span in timeline if span not in old), *new])
