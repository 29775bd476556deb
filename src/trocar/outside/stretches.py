"""The detector's stretches, with a person's corrections laid over them."""

from collections.abc import Iterable
from dataclasses import replace

from trocar.timeline import Span, Timeline

OUTSIDE, INSIDE = "outside", "inside"


def says_inside(span: Span) -> bool:
    return span.label.casefold() == INSIDE


def without(spans: Iterable[Span], holes: Iterable[Span]) -> Timeline:
    """The parts of some spans that no hole covers."""
    rest = list(spans)
    for hole in holes:
        rest = [
            replace(span, start_s=start_s, end_s=end_s)
            for span in rest
            for start_s, end_s in (
                (span.start_s, min(span.end_s, hole.start_s)),
                (max(span.start_s, hole.end_s), span.end_s),
            )
            if start_s < end_s
        ]
    return Timeline(rest)


def corrected(detected: Timeline, corrections: Timeline) -> Timeline:
    """A person's word wins. Where they contradict themselves, or are unsure, it is hidden."""
    if not corrections:
        return detected
    hiding = Timeline(replace(s, label=OUTSIDE) for s in corrections if not says_inside(s))
    return Timeline([*without(detected, corrections), *hiding.joined()])
