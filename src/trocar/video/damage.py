"""Saying what is wrong with a recording that can still be read."""

from collections.abc import Iterable

import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from trocar.clock import format_time, parse_time
from trocar.errors import Message, UsageError
from trocar.video.index import PacketIndex

_PLACES_NAMED = 5


def report_damage(index: PacketIndex, faults: Iterable[int]) -> list[str]:
    """One line that names the places of the faulty packets, if there are any."""
    numbers = np.array([*faults, *index.corrupt], int)
    if not len(numbers):
        return []
    shown = np.sort(index.shown)  # a packet without a time takes that of the next
    times_s = np.sort(index.times_s[shown.take(shown.searchsorted(numbers), mode="clip")])
    places = np.split(times_s, np.flatnonzero(np.diff(times_s) > max(2, 2 * index.period_s)) + 1)
    named = [
        " to ".join(dict.fromkeys(format_time(time_s) for time_s in place[[0, -1]].tolist()))
        for place in places[:_PLACES_NAMED]
    ]
    more = f" and {len(places) - len(named)} more places" if len(places) > len(named) else ""
    return [Message(f"damaged at {', '.join(named)}{more}", code="damaged")]


def report_shortfall(
    container: InputContainer, stream: VideoStream, index: PacketIndex
) -> list[str]:
    """One line if the file ends before its own header says it does."""
    stated_s = _stated_duration_s(container, stream, index)
    if stated_s - index.duration_s <= max(0.5, 2 * index.period_s):
        return []
    text = f"cut short: it ends at {format_time(index.duration_s)} of {format_time(stated_s)}"
    return [Message(text, code="cut_short")]


def _stated_duration_s(container: InputContainer, stream: VideoStream, index: PacketIndex) -> float:
    unit = float(stream.time_base or 0)
    match index.format_name.split(",")[0]:
        case "avi":
            return stream.frames * unit - index.start_offset_s
        case "mov" if len(stream.index_entries) > len(index.sizes):
            return (stream.duration or 0) * unit
        case "mxf":
            return (stream.duration or 0) * unit
        case "matroska":
            # The container's own figure covers the sound too, which may well run on.
            alone_s = (container.duration or 0) / 1e6 if len(container.streams) == 1 else 0
            try:
                return parse_time(stream.metadata.get("DURATION", alone_s)) - index.start_offset_s
            except UsageError:
                return 0
    return 0
