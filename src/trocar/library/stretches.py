"""Stretches of a timeline with one label at a time, and the edges that an edit's times snap to.

A stretch is what a person sees as one phase: touching spans of one label, part of which may be
theirs and part the model's. Only a cut, which `Split` makes, parts two spans that are alike.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import pairwise

from trocar.labels.names import name_key
from trocar.library.phases import SHORTEST_SPAN_S
from trocar.timeline import Span, Timeline


def stretches(timeline: Timeline) -> list[Span]:
    """Each stretch as one span, which is a person's only if all of it is."""
    found = list(timeline.spans[:1])
    for earlier, later in pairwise(timeline):
        if _continues(earlier, later) and earlier.source != later.source:
            confidence = (later if later.source == "model" else earlier).confidence
            found[-1] = replace(found[-1], end_s=later.end_s, source="model", confidence=confidence)
        else:
            found.append(later)
    return found


def cuts(timeline: Timeline) -> set[float]:
    """The times at which two spans touch that have the same label and source."""
    return {later.start_s for earlier, later in pairwise(timeline) if _are_alike(earlier, later)}


def rejoined(spans: Iterable[Span], *, cuts_s: Collection[float]) -> Timeline:
    """Touching spans that are alike made into one, except at the cuts."""
    joined: list[Span] = []
    for span in Timeline(spans):
        if joined and _are_alike(joined[-1], span) and span.start_s not in cuts_s:
            joined[-1] = replace(joined[-1], end_s=span.end_s)
        else:
            joined.append(span)
    return Timeline(joined)


def edges(spans: Iterable[Span]) -> set[float]:
    return {time_s for span in spans for time_s in (span.start_s, span.end_s)}


def snapped(time_s: float, edges_s: Iterable[float], *, reach_s: float = SHORTEST_SPAN_S) -> float:
    """The nearest edge if it is within reach, else the time to the millisecond.

    A player, an address and a pointer each round times in their own way, and a time that just
    missed an edge would leave a sliver.
    """
    rounded_s = round(time_s, 3)
    near_s = [edge_s for edge_s in edges_s if round(abs(edge_s - rounded_s), 6) < reach_s]
    return min(near_s, key=lambda edge_s: abs(edge_s - time_s), default=rounded_s)


def snapped_stretch(
    start_s: float, end_s: float, edges_s: Collection[float], *, reach_s: float = SHORTEST_SPAN_S
) -> tuple[float, float]:
    """Both ends snapped. A stretch so short that nothing would be left of it stays as it is."""
    first_s, last_s = (snapped(time_s, edges_s, reach_s=reach_s) for time_s in (start_s, end_s))
    return (first_s, last_s) if first_s < last_s and start_s >= 0 else (start_s, end_s)


def _continues(earlier: Span, later: Span) -> bool:
    return earlier.end_s == later.start_s and name_key(earlier.label) == name_key(later.label)


def _are_alike(earlier: Span, later: Span) -> bool:
    return earlier.source == later.source and _continues(earlier, later)
