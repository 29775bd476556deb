"""The ways in which a person changes a timeline: pure functions of the timeline that they see.

Of a prediction, only the time that a person names or gives another label becomes theirs. The rest
stays the model's, since they may never have watched it, and what is theirs is trained on.
"""

from dataclasses import dataclass, replace
from typing import Literal

from trocar.clock import format_time
from trocar.errors import UsageError
from trocar.labels.names import name_key
from trocar.timeline import Span, Timeline

_SHORTEST_S = 0.001
OPEN_S = 0.03
"""What is saved of a phase whose end nobody has marked. It is no whole frame at any usual rate."""


@dataclass(frozen=True, slots=True)
class Mark:
    """`label` begins here. With no label, a gap begins.

    In a gap or a prediction it is open: only its beginning is saved until a later mark ends it, so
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


Change = Mark | Paint | MoveBoundary | Split | Merge | Rename


def changed(timeline: Timeline, change: Change, *, duration_s: float) -> Timeline:
    """`timeline` must have one label at a time, and so has the result."""
    match change:
        case Mark(time_s, label):
            if not 0 <= time_s < duration_s:
                raise UsageError(f"the case runs from 0 to {duration_s:g} s, not to {time_s:g} s")
            return _marked(timeline, time_s, label, duration_s=duration_s)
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


def is_open(span: Span) -> bool:
    return span.source == "person" and abs(span.duration_s - OPEN_S) < _SHORTEST_S / 2


def _marked(timeline: Timeline, time_s: float, label: str | None, *, duration_s: float) -> Timeline:
    theirs = [span for span in timeline if span.source == "person"]
    last = next((span for span in reversed(theirs) if span.start_s <= time_s), None)
    if last and is_open(last):
        timeline = _swapped(timeline, [last], [])
        if time_s >= last.end_s:
            timeline = _painted(timeline, last.start_s, time_s, last.label)
    elif last and time_s < last.end_s:
        return _painted(timeline, time_s, last.end_s, label)
    if label is None:
        return timeline
    limit_s = next((span.start_s for span in theirs if span.start_s > time_s), duration_s)
    opening = Span(time_s, min(time_s + OPEN_S, limit_s), label)
    return Timeline([*_painted(timeline, time_s, opening.end_s, None), opening])


def _painted(timeline: Timeline, start_s: float, end_s: float, label: str | None) -> Timeline:
    new = Span(start_s, end_s, label or "")
    rest = [*timeline.within(0, start_s), *timeline.within(end_s, timeline.end_s)]
    if label is None:
        return Timeline(rest)
    for span in rest.copy():
        is_same = span.source == "person" and name_key(span.label) == name_key(label)
        if is_same and not is_open(span) and (span.end_s == start_s or span.start_s == end_s):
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
    limit_s = min(later_s, default=duration_s)
    if after and is_open(after):
        to_s = min(to_s, limit_s - OPEN_S)
        end_s = to_s + OPEN_S
    else:
        end_s = after.end_s if after else limit_s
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
