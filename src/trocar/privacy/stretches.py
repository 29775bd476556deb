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


def hides_in(spans: Iterable[Span]) -> list[Span]:
    """The stretches that a person hid. Every label but `inside` hides."""
    return [span for span in spans if span.source == "person" and not says_inside(span)]


def keeping_hides(wanted: Timeline, *, of: Iterable[Span]) -> Timeline:
    """`wanted`, with whatever it would drop or show of the hides in some earlier spans."""
    if not (lost := without(hides_in(of), hides_in(wanted))):
        return wanted
    return joined_by_source([*without(wanted, lost), *lost])


def in_force(reference: Iterable[Span], others: Iterable[Span]) -> Timeline:
    """What applies: any person's hide, else the reference's show, else a model's hide.

    A model shows nothing, and no show in the result overlaps a hide.
    """
    reference = list(reference)
    spans = [*reference, *others]
    hidden = hides_in(spans)
    shown = [span for span in reference if span.source == "person" and says_inside(span)]
    guessed = [span for span in spans if span.source != "person" and not says_inside(span)]
    return joined_by_source([*hidden, *without(shown, hidden), *without(guessed, hidden + shown)])


def joined_by_source(spans: Iterable[Span]) -> Timeline:
    """As `Timeline.joined`, but a person's span never merges with a model's."""
    by_source: dict[str, list[Span]] = {}
    for span in spans:
        by_source.setdefault(span.source, []).append(span)
    return Timeline(span for same in by_source.values() for span in Timeline(same).joined())


def corrected(detected: Timeline, corrections: Timeline) -> Timeline:
    """A person's word wins. Where they contradict themselves, or are unsure, it is hidden."""
    if not corrections:
        return detected
    hiding = (replace(s, label=OUTSIDE) for s in corrections if not says_inside(s))
    return Timeline([*without(detected, corrections), *joined_by_source(hiding)])
