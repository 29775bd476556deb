"""The detector's stretches, with a person's corrections laid over them."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import replace

from trocar.timeline import Span, Timeline

OUTSIDE, INSIDE = "outside", "inside"


def says_inside(span: Span) -> bool:
    return span.label.casefold() == INSIDE


def without(spans: Iterable[Span], holes: Iterable[Span]) -> Timeline:
    """The parts of some spans that no hole covers."""
    apart = Timeline(Span(hole.start_s, hole.end_s) for hole in holes).joined().spans
    rest = []
    for span in spans:
        start_s, at = span.start_s, bisect_right(apart, span.start_s, key=lambda hole: hole.end_s)
        while at < len(apart) and apart[at].start_s < span.end_s:
            if start_s < apart[at].start_s:
                rest.append(replace(span, start_s=start_s, end_s=apart[at].start_s))
            start_s, at = apart[at].end_s, at + 1
        if start_s < span.end_s:
            rest.append(replace(span, start_s=start_s))
    return Timeline(rest)


def corrected(detected: Timeline, corrections: Timeline) -> Timeline:
    """A person's word wins. Where they contradict themselves, or are unsure, it is hidden."""
    if not corrections:
        return detected
    hiding = Timeline(replace(s, label=OUTSIDE) for s in corrections if not says_inside(s))
    return Timeline([*without(detected, corrections), *hiding.joined()])
