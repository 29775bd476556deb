"""An annotation made into timelines, and checked against the length of its recording."""

import math
from dataclasses import replace
from itertools import pairwise

from trocar.clock import format_time
from trocar.errors import InputError, Message, UsageError, reworded
from trocar.labels.annotation import OPEN_END, OVERLAPS_TRACK, Annotation, Entry, at, mistake
from trocar.labels.frames import slack_s
from trocar.labels.names import checked_name, name_key
from trocar.timeline import PHASE_TRACK, Span, Timeline

MAX_TIME_S = 7 * 24 * 3600
# Times typed to the second may run into the next phase by this much.
_SLIP_S = 1.0
_MOST_OVERLAPPING_LABELS = 100


def to_tracks(
    annotation: Annotation, *, duration_s: float | None = None, frame_rate: float | None = None
) -> dict[str, Timeline]:
    """The annotation's track, and `overlaps` for what the phase track cannot hold.

    Whatever had to be decided is added to the annotation's notes.
    """
    spans = _spans(annotation)
    if duration_s is not None:
        _check_length(annotation, duration_s, frame_rate)
    elif unended := [entry for entry in annotation.entries if entry.end_s == OPEN_END]:
        cause = "this label runs to the end of a recording whose length is unknown; add an end"
        raise mistake(annotation.path, unended[0].place, cause)
    timeline = Timeline(spans).within(0, duration_s or MAX_TIME_S)
    if annotation.track != PHASE_TRACK:
        return {annotation.track: timeline}
    with at(annotation.path, f"from {annotation.entries[0].place}" if timeline else ""):
        phases, overlaps = _one_at_a_time(timeline)
    if not overlaps:
        return {PHASE_TRACK: phases}
    moved = ", ".join(overlaps.labels)
    annotation.notes.append(f"{moved} overlapped other phases, and went to `{OVERLAPS_TRACK}`")
    return {PHASE_TRACK: phases, OVERLAPS_TRACK: overlaps}


def _spans(annotation: Annotation) -> list[Span]:
    spellings: dict[str, str] = {}
    as_spelled: dict[str, str] = {}
    spans = []
    for entry in annotation.entries:
        if (label := as_spelled.get(entry.label)) is None:
            with at(annotation.path, entry.place):
                label = checked_name(entry.label, of="label")
            label = as_spelled[entry.label] = spellings.setdefault(name_key(label), label)
        if cause := _fault_of(entry):
            raise mistake(annotation.path, entry.place, cause)
        end_s = min(entry.end_s, MAX_TIME_S)
        spans.append(
            Span(float(entry.start_s), float(end_s), label, entry.confidence, entry.source)
        )
    return list(dict.fromkeys(spans))


def _fault_of(entry: Entry) -> str | None:
    if not 0 <= entry.start_s < MAX_TIME_S or MAX_TIME_S < entry.end_s < OPEN_END:
        return f"{entry.start_s:g} s to {entry.end_s:g} s is no time in a recording"
    if not entry.start_s < entry.end_s:
        return f"it ends at {entry.end_s:g} s, which is not after its start at {entry.start_s:g} s"
    if entry.source not in ("person", "model"):
        return f"the source is person or model, not {entry.source!r}"
    if entry.confidence is not None and not 0 <= entry.confidence <= 1:
        return f"a confidence lies between 0 and 1, and {entry.confidence:g} does not"
    return None


def _check_length(annotation: Annotation, duration_s: float, frame_rate: float | None) -> None:
    path, fps, end_s = annotation.path, annotation.fps, annotation.end_s
    lengths = f"the labels run to {format_time(end_s)}, the recording to {format_time(duration_s)}"
    limit_s = duration_s + slack_s(duration_s) + annotation.row_s
    fitting_fps = end_s * (fps or 0) / duration_s
    own_rate = f" (the recording has {frame_rate:.4g})" if frame_rate else ""
    rates = f"counted at {fps or 0:g} fps, {lengths}; they would fit at {fitting_fps:.4g} fps"
    rates += f"{own_rate}, so the frames may be counted at another rate"
    if end_s > limit_s:
        late = (
            entry.place
            for entry in annotation.entries
            if entry.start_s > limit_s or limit_s < entry.end_s < OPEN_END
        )
        likely = Message(rates, code="needs_fps") if fps else _likely_cause(annotation, limit_s)
        cause = likely if fps else reworded(likely, f"{lengths}; {likely}")
        raise mistake(path, next(late, "the last row"), cause)
    if annotation.maybe_hours and end_s * 60 <= limit_s:
        raise InputError(
            f"{path}: the spreadsheet holds these times as h:mm, which is also what it makes of "
            "m:ss, and both fit the recording",
            code="ambiguous_clock",
        )
    many_labels = len({entry.label for entry in annotation.entries}) > 2
    if annotation.unit_assumed and many_labels and 0.7 * duration_s < end_s * 60 <= limit_s:
        raise InputError(
            f"{path}: {lengths}, which they would fill as minutes", code="ambiguous_unit"
        )
    if annotation.unit_assumed and 0 < end_s * 24 * 3600 <= limit_s:
        raise InputError(
            f"{path}: these look like fractions of a day; give the cells a time format"
        )
    if fps and annotation.row_s and end_s < duration_s - slack_s(duration_s) - 2 * annotation.row_s:
        # Rows that fill the recording at another, telling rate were surely counted at it.
        telling = [rate for rate in (1, frame_rate or 1) if not _is_about(rate, fps)]
        if any(_is_about(rate, fitting_fps) for rate in telling):
            raise InputError(f"{path}: {rates}", code="needs_fps")
        if end_s < 0.9 * duration_s and annotation.track == PHASE_TRACK:
            annotation.notes.append(Message(rates, code="needs_fps"))
    elif (
        annotation.unit_assumed and annotation.track == PHASE_TRACK and 0 < end_s * 30 < duration_s
    ):
        annotation.notes.append(
            Message(f"{lengths}; the times may be minutes or h:mm", code="unit_assumed")
        )


def _is_about(rate: float, other: float) -> bool:
    return math.isclose(rate, other, rel_tol=0.02)


def _likely_cause(annotation: Annotation, limit_s: float) -> str:
    times_s = [time_s for entry in annotation.entries for time_s in (entry.start_s, entry.end_s)]
    if annotation.format != "table":
        return "are they of another recording?"
    if annotation.end_s / 60 <= limit_s and all(t == OPEN_END or t % 60 == 0 for t in times_s):
        return Message("a spreadsheet may have turned m:ss into h:mm:00", code="clock_misread")
    return Message("times count from its start, in seconds", code="other_unit")


def _one_at_a_time(timeline: Timeline) -> tuple[Timeline, Timeline]:
    """Take out the label that most lies over others, until the rest follow one another."""
    spans = list(timeline)
    for index, (earlier, later) in enumerate(pairwise(timeline)):
        slipped = 0 < earlier.end_s - later.start_s <= _SLIP_S + 1e-9
        if (
            slipped
            and earlier.end_s - later.start_s < min(earlier.duration_s, later.duration_s) / 2
        ):
            spans[index] = replace(earlier, end_s=later.start_s)
    spans = list(Timeline(spans).joined(touching=False))
    moved: list[Span] = []
    while covered_s := _covered_s(spans):
        total_s = dict.fromkeys(covered_s, 0.0)
        for span in spans:
            if span.label in total_s:
                total_s[span.label] += span.duration_s
        # Of equals, the later gives way.
        label = max(reversed(covered_s), key=lambda label: covered_s[label] / total_s[label])
        moved += [span for span in spans if span.label == label]
        spans = [span for span in spans if span.label != label]
    return Timeline(spans), Timeline(moved)


def _covered_s(spans: list[Span]) -> dict[str, float]:
    """For each label that overlaps another, for how long it does."""
    covered_s: dict[str, float] = {}
    going_on: list[Span] = []
    for span in spans:
        going_on = [earlier for earlier in going_on if earlier.end_s > span.start_s]
        for earlier in going_on:
            shared_s = min(earlier.end_s, span.end_s) - span.start_s
            for label in (earlier.label, span.label):
                covered_s[label] = covered_s.get(label, 0) + shared_s
        going_on.append(span)
        if len(covered_s) > _MOST_OVERLAPPING_LABELS:
            raise UsageError("so many labels overlap that they are no phases", code="needs_track")
    return covered_s
