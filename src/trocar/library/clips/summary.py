"""A summary: short excerpts that show every phase of a longer stretch."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

from trocar.errors import UsageError
from trocar.library.phases import phases_of
from trocar.library.privacy.hiding import final_privacy_of
from trocar.privacy.stretches import without
from trocar.store import Case, Store
from trocar.timeline import Span, Timeline

SHORTEST_S, LONGEST_S = 1, 3600
_EXCERPT_S = 5
_LEAST_SHARE_S = 1.0  # of a phase; a briefer one could not be recognised


def summary_of(
    store: Store, moments: Sequence[tuple[Case, Span]], *, length_s: float
) -> list[tuple[Case, Span]]:
    """Excerpts of some moments, in their order, with nothing that is hidden."""
    if not SHORTEST_S <= length_s <= LONGEST_S:
        raise UsageError(f"a summary lasts from {SHORTEST_S} to {LONGEST_S:,} s, not {length_s:g}")
    parts = [
        (number, part)
        for number, (case, span) in enumerate(moments)
        for part in parts_of(
            span,
            phases=phases_of(store, case).merged(),
            hidden=final_privacy_of(store, case).hidden,
        )
    ]
    excerpts = summarised([part for _, part in parts], length_s)
    chosen = sorted(
        (number, span.start_s, span.end_s)
        for (number, _), spans in zip(parts, excerpts, strict=True)
        for span in spans
    )
    if not chosen:
        raise UsageError("all of it is hidden, so there is nothing to summarise")
    return [(moments[at][0], Span(start, end, moments[at][1].label)) for at, start, end in chosen]


def parts_of(span: Span, *, phases: Timeline, hidden: Timeline) -> list[Timeline]:
    """What may be shown of a stretch: one timeline for each phase, and one for the time in none."""
    labelled = phases.within(span.start_s, span.end_s).joined()
    shown = without([*labelled, *without([Span(span.start_s, span.end_s)], labelled)], hidden)
    return [Timeline(one for one in shown if one.label == label) for label in shown.labels]


def summarised(parts: Sequence[Timeline], length_s: float) -> list[list[Span]]:
    """For each part its excerpts, which together last `length_s` if the parts are that long.

    A part's share grows with the square root of its length, so that a short phase is still seen.
    """
    lengths_s = [sum(span.duration_s for span in part) for part in parts]
    longest_first = sorted(range(len(parts)), key=lambda at: -lengths_s[at])
    count = max(int(length_s / _LEAST_SHARE_S), 1)
    while count < len(parts) and sum(lengths_s[at] for at in longest_first[:count]) < length_s:
        count += 1
    kept, left_s = longest_first[:count], length_s
    excerpts: list[list[Span]] = [[] for _ in parts]
    while kept:  # from the shortest, which may have less than its share
        weight = sum(math.sqrt(lengths_s[at]) for at in kept)
        at = kept.pop()
        share_s = left_s * math.sqrt(lengths_s[at]) / weight
        share_s = min(max(share_s, min(_LEAST_SHARE_S, left_s / (len(kept) + 1))), lengths_s[at])
        excerpts[at] = list(_spread_over(parts[at], share_s, whole_s=lengths_s[at]))
        left_s -= share_s
    return excerpts


def _spread_over(part: Timeline, share_s: float, *, whole_s: float) -> Iterator[Span]:
    """Excerpts from the middles of equal lengths of a part, whose spans are laid end to end."""
    count = max(round(share_s / _EXCERPT_S), 1) if share_s < whole_s else 1
    edges_s = (whole_s * number / count for number in range(count + 1))
    for first_s, last_s in pairwise(edges_s):
        pieces, passed_s = [], 0.0
        for span in part:
            start_s, end_s = max(first_s - passed_s, 0), min(last_s - passed_s, span.duration_s)
            if start_s < end_s:
                pieces.append((span.start_s + start_s, span.start_s + end_s))
            passed_s += span.duration_s
        wanted_s = share_s / count
        for start_s, end_s in sorted(pieces, key=lambda piece: piece[0] - piece[1]):
            if (taken_s := min(wanted_s, end_s - start_s)) > 1e-3:
                spare_s = (end_s - start_s - taken_s) / 2
                yield Span(start_s + spare_s, end_s - spare_s)
                wanted_s -= taken_s
