"""Shortening the long pauses of a recording, where a clip would stand still for hours."""

from collections.abc import Callable, Iterable

from trocar.clock import format_time
from trocar.store import Case
from trocar.timeline import Span
from trocar.video import Recording
from trocar.video.timestamps import LONGEST_PAUSE_S

_KEPT_S = 1


def without_long_pauses(
    moments: Iterable[tuple[Case, Span]], recording_of: Callable[[Case], Recording]
) -> tuple[list[tuple[Case, Span]], list[str]]:
    """The moments, split where one picture would stay for too long, and a note on each place."""
    kept, notes = [], []
    for case, span in moments:
        resumed_s = span.start_s
        is_long = span.duration_s > LONGEST_PAUSE_S  # or its recording need not be opened yet
        for start_s, end_s in (
            recording_of(case).pauses(span.start_s, span.end_s) if is_long else ()
        ):
            kept.append((case, Span(resumed_s, start_s + _KEPT_S, span.label)))
            notes.append(
                f"{case.name} has no new picture from {format_time(start_s)} to "
                f"{format_time(end_s)}; that pause is shortened to {_KEPT_S} s"
            )
            resumed_s = end_s
        if resumed_s < span.end_s:
            kept.append((case, Span(resumed_s, span.end_s, span.label)))
    return kept, notes
