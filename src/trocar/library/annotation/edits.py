"""Edits of a timeline, as pure functions of the timeline that a person sees.

If you edit a prediction, only the time that you name or relabel becomes your label. The rest stays
the model's: you may never have watched it, and your labels are trained on.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from trocar.clock import format_time
from trocar.errors import UsageError
from trocar.library.annotation.edit_kinds import (
    AtATime,
    Change,
    Mark,
    Merge,
    MoveBoundary,
    Paint,
    Rename,
    Split,
)
from trocar.library.phases import SHORTEST_SPAN_S
from trocar.library.stretches import (
    cuts,
    edges,
    rejoined,
    snapped,
    snapped_stretch,
    stretches,
)
from trocar.privacy.stretches import without
from trocar.store.revisions import OpenMark
from trocar.timeline import Span, Timeline

_ROUNDING_S = 0.0005
MARK_WIDTH_S = 0.03
"""How long after an open mark an edit still points at it. It is less than a frame."""


class Marked(NamedTuple):
    """Phases as a person sees them, with the beginnings that have no end yet."""

    timeline: Timeline
    marks: Sequence[OpenMark] = ()


def changed(before: Marked, change: Change, *, duration_s: float) -> Marked:
    """The timeline must have one label at a time, and so has the result.

    Times snap to the edges that are there, and spans that come to touch are joined if alike.
    """
    timeline, marks = before
    edges_s = {0.0, duration_s, *edges(timeline), *(mark.time_s for mark in marks)}
    cuts_s = cuts(timeline)
    if isinstance(change, Mark):
        if not 0 <= change.time_s < duration_s:
            raise UsageError(
                f"the case runs from 0 to {duration_s:g} s, not to {change.time_s:g} s"
            )
        timeline, marks = _marked(before, snapped(change.time_s, edges_s), change.label, duration_s)
    elif mark := _pointed_at(before, change):
        timeline, marks = _changed_mark(before, mark, change, edges_s)
    elif isinstance(change, Paint):
        start_s, end_s = snapped_stretch(change.start_s, min(change.end_s, duration_s), edges_s)
        timeline = _painted(timeline, start_s, end_s, change.label)
        marks = [mark for mark in marks if not start_s <= mark.time_s < end_s]
    elif isinstance(change, MoveBoundary):
        time_s = snapped(change.time_s, edges(timeline))
        timeline = _moved(timeline, time_s, change.to_s, edges_s)
        cuts_s |= cuts(timeline) if time_s in cuts_s else set()
    elif isinstance(change, Split):
        timeline = _split(timeline, snapped(change.time_s, edges_s))
        cuts_s = cuts(timeline)
    elif isinstance(change, Merge):
        stretch = _stretch_at(timeline, change.time_s)
        timeline = _merged(timeline, stretch)
        cuts_s -= {stretch.end_s}
    else:
        stretch = _stretch_at(timeline, change.time_s)
        timeline = _painted(timeline, stretch.start_s, stretch.end_s, change.label)
    timeline = rejoined(_without_slivers(timeline, before.timeline), cuts_s=cuts_s)
    theirs = Timeline(_persons(timeline))
    return Marked(timeline, tuple(sorted(m for m in marks if theirs.label_at(m.time_s) is None)))


def _marked(before: Marked, time_s: float, label: str | None, duration_s: float) -> Marked:
    timeline, marks = before.timeline, list(before.marks)
    span = next((s for s in reversed(_persons(timeline)) if s.start_s <= time_s), None)
    running = max((mark for mark in marks if mark.time_s <= time_s), default=None)
    if running and (span is None or span.start_s < running.time_s):
        marks.remove(running)
        if time_s > running.time_s:
            timeline = _painted(timeline, running.time_s, time_s, running.label)
    elif span and time_s < span.end_s:
        return Marked(_painted(timeline, time_s, span.end_s, label), marks)
    elif label is not None and time_s == duration_s:
        raise UsageError(f"the case ends here, so {label} cannot begin")
    is_begun = label is not None and time_s < duration_s
    return Marked(timeline, [*marks, OpenMark(time_s, label or "")] if is_begun else marks)


def _pointed_at(before: Marked, change: Paint | AtATime) -> OpenMark | None:
    """The open mark that a change is about. A merge is also about one that comes next."""
    if isinstance(change, Paint):
        is_marks = change.label is None and 0 < change.end_s - change.start_s < 2 * MARK_WIDTH_S
        times_s = [change.start_s] if is_marks else []
    else:
        times_s = [change.time_s]
    if isinstance(change, Merge):
        shown = stretches(before.timeline)
        times_s += [one.end_s for one in shown if one.start_s <= change.time_s < one.end_s]
    reach_s = _ROUNDING_S if isinstance(change, MoveBoundary) else MARK_WIDTH_S
    for time_s in times_s:
        for mark in before.marks:
            if -_ROUNDING_S < time_s - mark.time_s < reach_s:
                return mark
    return None


def _changed_mark(before: Marked, mark: OpenMark, change: Change, edges_s: set[float]) -> Marked:
    rest = Marked(before.timeline, [each for each in before.marks if each != mark])
    match change:
        case Rename(_, label):
            return Marked(rest.timeline, [*rest.marks, OpenMark(mark.time_s, label)])
        case MoveBoundary(_, to_s):
            to_s = snapped(to_s, edges_s - {mark.time_s})
            return _moved_mark(rest, mark, to_s, duration_s=max(edges_s))
        case Paint():
            return rest
        case Merge(time_s) if time_s < mark.time_s:  # the stretch before takes it in
            return rest
    raise UsageError(f"{mark.label} has no end yet; mark its end first")


def _moved_mark(rest: Marked, mark: OpenMark, to_s: float, *, duration_s: float) -> Marked:
    """A person's span that ends at the mark goes with it."""
    timeline, from_s, theirs = rest.timeline, mark.time_s, _persons(rest.timeline)
    ending = next((span for span in theirs if span.end_s == from_s), None)
    taken_s = [(span.start_s, span.end_s) for span in theirs]
    taken_s += [(other.time_s, other.time_s + SHORTEST_SPAN_S) for other in rest.marks]
    earliest_s = max((end_s for start_s, end_s in taken_s if start_s < from_s), default=0.0)
    limit_s = min((start_s for start_s, _ in taken_s if start_s > from_s), default=duration_s)
    latest_s = max(limit_s - SHORTEST_SPAN_S, from_s)
    to_s = max(min(to_s, latest_s), ending.start_s if ending else min(earliest_s, from_s))
    if ending and to_s != from_s:
        label = ending.label if to_s > from_s else None
        timeline = _painted(timeline, min(from_s, to_s), max(from_s, to_s), label)
    return Marked(timeline, [*rest.marks, OpenMark(to_s, mark.label)])


def _moved(timeline: Timeline, time_s: float, to_s: float, edges_s: set[float]) -> Timeline:
    """The time that the boundary passes over takes the label of the side that grows."""
    if time_s not in edges(timeline):
        raise UsageError(f"there is no boundary at {format_time(time_s, decimals=3)}")
    shown = stretches(timeline)
    before = next((span for span in timeline if span.end_s == time_s), None)
    after = next((span for span in timeline if span.start_s == time_s), None)
    growing = before if to_s > time_s else after
    # A person's span may grow by one frame. Beside a prediction, that frame would be a sliver.
    is_free = growing is None or growing.source == "person"
    to_s = snapped(to_s, edges_s - {time_s} if is_free else edges_s)
    limits_s = edges(shown) | {0.0, max(edges_s)}
    to_s = max(to_s, max((edge_s for edge_s in limits_s if edge_s < time_s), default=time_s))
    to_s = min(to_s, min((edge_s for edge_s in limits_s if edge_s > time_s), default=time_s))
    if to_s == time_s:
        return timeline
    passed = Span(min(time_s, to_s), max(time_s, to_s))
    if growing and (growing.source == "person" or time_s in cuts(timeline)):
        start_s, end_s = min(growing.start_s, to_s), max(growing.end_s, to_s)
        grown = replace(growing, start_s=start_s, end_s=end_s)
        return Timeline([*without(timeline, [grown]), grown])
    return _painted(timeline, passed.start_s, passed.end_s, growing.label if growing else None)


def _split(timeline: Timeline, time_s: float) -> Timeline:
    _stretch_at(timeline, time_s)
    return Timeline([*timeline.within(0, time_s), *timeline.within(time_s, timeline.end_s)])


def _merged(timeline: Timeline, stretch: Span) -> Timeline:
    following = next((one for one in stretches(timeline) if one.start_s >= stretch.end_s), None)
    if following is None:
        raise UsageError(f"nothing follows {stretch.label!r} to merge it with")
    if following.start_s - stretch.end_s >= SHORTEST_SPAN_S:
        raise UsageError(f"a gap follows {stretch.label!r}; drag its end to close that")
    # Where the label is already right, nobody has said that the prediction is.
    end_s = following.start_s if following.label == stretch.label else following.end_s
    return (
        _painted(timeline, stretch.end_s, end_s, stretch.label)
        if end_s > stretch.end_s
        else timeline
    )


def _painted(timeline: Timeline, start_s: float, end_s: float, label: str | None) -> Timeline:
    new = Span(start_s, end_s, label or "")
    return Timeline([*without(timeline, [new]), *([] if label is None else [new])])


def _without_slivers(timeline: Timeline, before: Timeline) -> list[Span]:
    """What an edit left of a prediction goes to a neighbour, if it is too short to be seen."""
    spans, untouched = list(timeline), set(before)
    for sliver in timeline:
        is_left = sliver.source != "person" and sliver not in untouched and sliver in spans
        if not is_left or round(sliver.duration_s, 6) >= SHORTEST_SPAN_S:
            continue
        spans.remove(sliver)
        beside = [s for s in spans if sliver.start_s == s.end_s or sliver.end_s == s.start_s]
        if taker := min(beside, key=lambda span: span.source == "person", default=None):
            start_s, end_s = min(taker.start_s, sliver.start_s), max(taker.end_s, sliver.end_s)
            spans[spans.index(taker)] = replace(taker, start_s=start_s, end_s=end_s)
    return spans


def _stretch_at(timeline: Timeline, time_s: float) -> Span:
    for stretch in stretches(timeline):
        if stretch.start_s <= time_s < stretch.end_s:
            return stretch
    raise UsageError(f"nothing is labelled at {format_time(max(time_s, 0))}")


def _persons(spans: Iterable[Span]) -> list[Span]:
    return [span for span in spans if span.source == "person"]
