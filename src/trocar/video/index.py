"""When each picture of a file is shown, and what it needs, known without decoding any."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream
from numpy.typing import NDArray

from trocar.errors import InputError
from trocar.video import packets, timestamps
from trocar.video.opening import open_bytes
from trocar.video.packets import (
    CORRUPT,
    HIDDEN,
    KEYFRAME,
    MISSING,
    Numbers,
    PacketTable,
    list_packets,
)
from trocar.video.tracks import LARGEST

MAX_HOURS = 48
_PROGRESSIVE = 1


@dataclass(frozen=True)
class PacketIndex:
    """Packets are known by number: their place in the file, which is the order of decoding."""

    format_name: str
    times_s: NDArray[np.float64]
    """From the first picture shown; NaN for a packet that is never shown."""
    stamps: Numbers
    """The file's own timestamps, for seeking."""
    positions: Numbers
    sizes: Numbers
    keyframes: Numbers
    """The packets at which decoding can begin."""
    corrupt: Numbers
    """The packets that are visibly damaged, or that come just before lost ones."""
    start_offset_s: float
    period_s: float
    """The usual time from one picture to the next."""
    duration_s: float
    reorder_depth: int
    is_interlaced: bool
    counts_pictures: bool
    """Display order is unknown until decoding: the nth picture out takes the nth time."""
    track: int = LARGEST

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        values = {name: array if array.ndim else array.item() for name, array in arrays.items()}
        return cls(**values | {"format_name": arrays["format_name"].tobytes().decode()})  # type: ignore[arg-type]

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        arrays = {field.name: np.asarray(getattr(self, field.name)) for field in fields(self)}
        return arrays | {"format_name": np.frombuffer(self.format_name.encode(), np.uint8)}

    @property
    def was_slow_to_make(self) -> bool:
        """Whether a large file had to be read through for it."""
        is_large = self.sizes.sum() > packets.READ_THROUGH_BYTES
        return bool(is_large) and not self.format_name.startswith("mov,")

    @cached_property
    def shown(self) -> Numbers:
        """The packets that are shown, in display order, one for each distinct time."""
        _, order = np.unique(self.times_s, return_index=True)
        return order[~np.isnan(self.times_s[order])]

    def keyframe_before(self, number: int) -> int:
        """The last keyframe at or before a packet, else the first."""
        return int(self.keyframes[max(int(self.keyframes.searchsorted(number, "right")) - 1, 0)])

    def next_keyframe_s(self, number: int) -> float:
        """When the first keyframe after a packet is shown; infinity if there is none."""
        following = self.keyframes[self.keyframes.searchsorted(number, "right") :]
        return float(self.times_s[following[0]]) if len(following) else np.inf

    def entries(self, numbers: Numbers) -> Numbers:
        """For each packet, the keyframe from which it can be decoded."""
        group = np.searchsorted(self.keyframes, numbers, side="right") - 1
        # In an open group, pictures shown before the keyframe lean on the group before.
        leading = self.times_s[numbers] < self.times_s[self.keyframes[group]]
        return self.keyframes[np.maximum(group - (leading | self.counts_pictures), 0)]


def index_packets(container: InputContainer, stream: VideoStream, *, path: Path) -> PacketIndex:
    with open_bytes(path) as file:
        table = list_packets(container, stream, file)
    unit, format_name = stream.time_base, container.format.name
    if not len(table.sizes) or not unit:
        raise InputError(f"{path}: holds no pictures")
    by_decoding = format_name in timestamps.WITHOUT_DISPLAY_TIMES
    counts = by_decoding and stream.codec_context.has_b_frames
    stamps = np.where(by_decoding | (table.pts == MISSING), table.dts, table.pts)
    step = float(1 / (stream.guessed_rate or 25) / unit)
    ticks = timestamps.fill_in(stamps, step=step)
    if counts:  # players date a picture by the packet that lets it out of the decoder
        depth = stream.codec_context.reorder_depth
        ticks = np.append(ticks, ticks[-1] + step * np.arange(1, depth + 1))[depth:]
    strays = timestamps.find_strays(ticks, tolerance=max(float(5 / unit), 64 * step))
    if format_name in timestamps.WITH_CLOCK_RESETS:
        decoding = timestamps.fill_in(np.where(strays, MISSING, table.dts), step=step)
        ticks += timestamps.join_clock_resets(decoding, step=step, ticks_a_second=float(1 / unit))

    keyframes = np.flatnonzero(table.flags & KEYFRAME)
    keyframes = keyframes if len(keyframes) else np.array([0])
    # Pictures before the first keyframe, in either order, cannot be decoded.
    hidden = (table.flags & HIDDEN > 0) | strays | (ticks < ticks[keyframes[0]])
    hidden[: keyframes[0]] = True
    if hidden.all():
        raise InputError(f"{path}: holds no pictures")
    ticks[hidden] = np.nan
    start, last = np.nanmin(ticks), np.nanargmax(ticks)
    period = _usual_step(np.diff(np.unique(ticks[~hidden]))) or step
    duration_s = float((ticks[last] - start + max(table.durations[last], period)) * unit)
    if duration_s > MAX_HOURS * 3600:
        raise InputError(
            f"{path}: its timestamps span {duration_s / 3600:.0f} hours; the limit is {MAX_HOURS}"
        )
    corrupt = (table.flags & CORRUPT > 0) | strays
    if not format_name.startswith("mov,"):  # which lists every packet, so loses none
        corrupt |= _find_losses(table, ticks, period=period)
    return PacketIndex(
        format_name=format_name,
        times_s=(ticks - start) * unit.numerator / unit.denominator,
        stamps=stamps,
        positions=table.positions.copy(),
        sizes=table.sizes.copy(),
        keyframes=keyframes,
        corrupt=np.flatnonzero(corrupt),
        start_offset_s=float(start * unit),
        period_s=float(period * unit),
        duration_s=round(duration_s, 6),
        reorder_depth=stream.codec_context.reorder_depth,
        is_interlaced=stream.codec_context.field_order > _PROGRESSIVE,
        counts_pictures=counts,
        track=stream.index,
    )


def _usual_step(steps: timestamps.Ticks) -> float:
    """The mean of the steps near the median: whole milliseconds make 29.97 Hz of 33s and 34s."""
    if not len(steps):
        return 0.0
    middle = np.partition(steps, len(steps) // 2)[len(steps) // 2]
    return float(steps[np.abs(steps - middle) <= middle / 8].mean())


def _find_losses(
    table: PacketTable, ticks: timestamps.Ticks, *, period: float
) -> NDArray[np.bool_]:
    """Where the demuxer passed over unusually many bytes, and pictures are gone."""
    losses = np.zeros(len(ticks), bool)
    ordered = np.unique(ticks[~np.isnan(ticks)])
    steps = np.diff(ordered)
    placed = np.flatnonzero(table.positions >= 0)
    if len(placed) < 2 or not (steps > 1.5 * period).any():
        return losses
    own_bytes_before = np.cumsum(table.sizes) - table.sizes
    passed = np.diff((table.positions - own_bytes_before)[placed])
    gaps = np.flatnonzero(steps > 1.5 * period)
    usual_size = np.median(table.sizes)
    for place in np.flatnonzero(passed > 2 * np.percentile(passed, 95) + 32):
        number = placed[place + 1]
        nearby = gaps[np.abs(ordered[gaps + 1] - ticks[number]) <= 4 * period]
        lost = (steps[nearby] / period - 1).sum()
        # Sound goes on through a mere pause, so only bytes beyond its share can be pictures.
        sound = 2 * lost * (passed.sum() - passed[place]) / len(passed)
        if lost > 0 and passed[place] - sound > lost * usual_size / 4:
            losses[number - 1] = True  # the packet before may have lost its end
    return losses
