"""What is known of every picture in a file without decoding any."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream
from numpy.typing import NDArray

from trocar.errors import InputError

Numbers = NDArray[np.int64]
"""Packet numbers: places in the order of the file, which is the order of decoding."""
Seconds = NDArray[np.float64]

MISSING = np.iinfo(np.int64).min
# These formats record the order of decoding only.
_WITHOUT_DISPLAY_TIMES = frozenset({"avi", "asf", "h264", "hevc"})
_KEYFRAME, _HIDDEN, _CORRUPT = 1, 2, 4


@dataclass(frozen=True)
class PacketIndex:
    """One entry a packet in each array, in the order of decoding."""

    times_s: Seconds
    """From the first picture shown; NaN for a packet that is never shown."""
    stamps: Numbers
    """The file's own timestamps, for seeking."""
    positions: Numbers
    sizes: Numbers
    keyframes: Numbers
    """The numbers of the packets at which decoding can begin."""
    corrupt: Numbers
    start_offset_s: float
    """The file's own time of the first picture shown."""
    period_s: float
    """The usual time from one picture to the next."""
    duration_s: float
    counts_pictures: bool
    """Display order is unknown until decoding: the nth picture out takes the nth time."""

    @cached_property
    def shown(self) -> Numbers:
        """The packets that are shown, in display order, one for each distinct time."""
        _, order = np.unique(self.times_s, return_index=True)
        return order[~np.isnan(self.times_s[order])]

    def showing_at(self, time_s: float) -> int:
        """The packet whose picture is on screen at `time_s`."""
        slack_s = 1e-4  # a frame's own time may come back rounded
        after = int(np.searchsorted(self.times_s[self.shown], time_s + slack_s, side="right"))
        return int(self.shown[max(after - 1, 0)])

    def entries(self, numbers: Numbers) -> Numbers:
        """For each packet, the keyframe from which it can be decoded."""
        group = np.searchsorted(self.keyframes, numbers, side="right") - 1
        # In an open group, pictures shown before the keyframe lean on the group before.
        leading = self.times_s[numbers] < self.times_s[self.keyframes[group]]
        return self.keyframes[np.maximum(group - (leading | self.counts_pictures), 0)]


def read_packets(
    container: InputContainer, stream: VideoStream
) -> Iterator["av.Packet[VideoStream]"]:
    """The stream's packets from the present position on, passing over unreadable bytes."""
    for _failures in range(1000):
        try:
            yield from (packet for packet in container.demux(stream) if packet.size)
            return
        except av.FFmpegError:
            continue


def index_packets(container: InputContainer, stream: VideoStream, *, name: str) -> PacketIndex:
    table = array("q")
    for packet in read_packets(container, stream):
        pts, dts, position = packet.pts, packet.dts, packet.pos
        table.extend((
            MISSING if pts is None else pts,
            MISSING if dts is None else dts,
            -1 if position is None else position,
            packet.size,
            packet.duration or 0,
            packet.is_keyframe * _KEYFRAME + packet.is_discard * _HIDDEN + packet.is_corrupt * _CORRUPT,
        ))  # fmt: skip
    if not table or not stream.time_base:
        raise InputError(f"{name}: holds no pictures")
    pts, dts, positions, sizes, durations, flags = np.frombuffer(table, np.int64).reshape(-1, 6).T
    counts = container.format.name in _WITHOUT_DISPLAY_TIMES and stream.codec_context.has_b_frames
    stamps = dts.copy() if counts else np.where(pts == MISSING, dts, pts)
    keyframes = np.flatnonzero(flags & _KEYFRAME) if (flags & _KEYFRAME).any() else np.array([0])
    unit = stream.time_base
    stated_period_s = 1 / float(stream.guessed_rate or 25)
    times_s = _fill_in(stamps, step=stated_period_s / unit)
    # Pictures before the first keyframe, in either order, cannot be decoded.
    first = keyframes[0]
    hidden = (flags & _HIDDEN > 0) | (times_s < times_s[first])
    hidden[:first] = True
    if hidden.all():
        raise InputError(f"{name}: holds no pictures")
    times_s[hidden] = np.nan
    start = np.nanmin(times_s)
    times_s = (times_s - start) * unit.numerator / unit.denominator
    steps_s = np.diff(np.unique(times_s[~hidden]))
    period_s = float(np.median(steps_s)) if len(steps_s) else stated_period_s
    last = np.nanargmax(times_s)
    return PacketIndex(
        times_s=times_s,
        stamps=stamps,
        positions=positions.copy(),
        sizes=sizes.copy(),
        keyframes=keyframes,
        corrupt=np.flatnonzero(flags & _CORRUPT),
        start_offset_s=float(start * unit),
        period_s=period_s,
        duration_s=float(times_s[last] + max(float(durations[last] * unit), period_s)),
        counts_pictures=counts,
    )


def _fill_in(stamps: Numbers, *, step: float) -> NDArray[np.float64]:
    """Timestamps with the missing ones placed between their neighbours, or `step` apart."""
    numbers = np.arange(len(stamps))
    known = np.flatnonzero(stamps != MISSING)
    if not len(known):
        return numbers * float(step)
    beyond = numbers - numbers.clip(known[0], known[-1])
    return np.interp(numbers, known, stamps[known]) + beyond * float(step)
