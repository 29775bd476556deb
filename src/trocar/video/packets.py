"""The facts about each packet of a file, as its container gives them."""

import re
from array import array
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import BinaryIO, NamedTuple, TypeAlias

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream
from numpy.typing import NDArray

from trocar.video.mp4 import display_delays

VideoPacket: TypeAlias = "av.Packet[VideoStream]"
Numbers = NDArray[np.int64]

MISSING = np.iinfo(np.int64).min
KEYFRAME, HIDDEN, CORRUPT = 1, 2, 4
# Reading a file through also finds damage in pictures that are never decoded. Past this size
# that costs too much, above all on a network drive.
READ_THROUGH_BYTES = 64_000_000
_PACKETS_COMPARED = 32
_SLICE, _IDR = 1, 5


class PacketTable(NamedTuple):
    """One entry a packet in each column, in the order of decoding."""

    pts: Numbers
    dts: Numbers
    positions: Numbers
    sizes: Numbers
    durations: Numbers
    flags: Numbers


def read_packets(container: InputContainer, stream: VideoStream) -> Iterator[VideoPacket]:
    """The stream's packets from the present position on, passing over unreadable bytes."""
    for _failures in range(1000):
        try:
            yield from (packet for packet in container.demux(stream) if packet.size)
            return
        except av.FFmpegError:
            continue


def list_packets(container: InputContainer, stream: VideoStream, file: BinaryIO) -> PacketTable:
    """From a large MP4's own tables where they say enough, else by reading the file through."""
    rows = _rows_by_reading(container, stream)
    size = container.size or 0
    if not container.format.name.startswith("mov,") or size <= READ_THROUGH_BYTES:
        return _as_table(rows)
    first_rows = list(islice(rows, _PACKETS_COMPARED))
    listed = _listed_in_mp4(stream, file, first=_as_table(first_rows), file_size=size)
    return listed or _as_table(chain(first_rows, rows))


def is_clean_start(keyframe: VideoPacket, stream: VideoStream) -> bool:
    """False for an H.264 keyframe that is no IDR: later pictures may name earlier ones."""
    if stream.codec_context.name != "h264":
        return True
    return any(kind == _IDR for kind, _ in _h264_units(keyframe, stream))


def starts_a_refresh(keyframe: VideoPacket, stream: VideoStream) -> bool:
    """Whether an H.264 keyframe is itself predicted from earlier pictures."""
    if stream.codec_context.name != "h264":
        return False
    # In Exp-Golomb codes: the slice starts at macroblock 0, and its type is 0 or 5, which are P.
    return any(
        kind == _SLICE and (first >> 6 == 0b1_1 or first >> 2 == 0b1_00110)
        for kind, first in _h264_units(keyframe, stream)
    )


def _h264_units(packet: VideoPacket, stream: VideoStream) -> list[tuple[int, int]]:
    """The type of each unit, and the first byte of its content."""
    content = memoryview(packet)
    if _has_length_prefixes(stream):
        starts = list(_unit_starts(content))
    else:
        starts = [match.end() for match in re.finditer(b"\0\0\1", content)]
    return [(content[at] & 0x1F, content[at + 1]) for at in starts if at + 1 < len(content)]


def _as_table(rows: Iterable[tuple[int, ...]]) -> PacketTable:
    cells = array("q", chain.from_iterable(rows))
    return PacketTable(*np.frombuffer(cells, np.int64).reshape(-1, len(PacketTable._fields)).T)


def _listed_in_mp4(
    stream: VideoStream, file: BinaryIO, *, first: PacketTable, file_size: int
) -> PacketTable | None:
    """None unless the tables are complete, and agree with the `first` packets as read."""
    # A fragmented file states no count of frames, or only its first fragment's.
    if len(first.pts) < _PACKETS_COMPARED or len(stream.index_entries) > stream.frames:
        return None
    table = _as_table(
        (0, e.timestamp, e.pos, e.size, 0, e.is_keyframe * KEYFRAME | e.is_discard * HIDDEN)
        for e in stream.index_entries
    )
    delays = display_delays(file, track=stream.index, count=stream.frames)
    # Where an edit list has dropped or repeated packets, the delays no longer line up.
    if delays is None or (delays.any() and len(delays) != len(table.dts)):
        return None
    pts = table.dts + (delays if delays.any() else 0)
    if np.ptp(pts[:_PACKETS_COMPARED] - first.pts):
        return None
    is_there = (table.sizes > 0) & (table.positions + table.sizes <= file_size)
    table = table._replace(pts=pts + first.pts[0] - pts[0])
    return PacketTable(*(column[is_there] for column in table))


def _rows_by_reading(container: InputContainer, stream: VideoStream) -> Iterator[tuple[int, ...]]:
    has_lengths = _has_length_prefixes(stream)
    for packet in read_packets(container, stream):
        is_corrupt = packet.is_corrupt or (has_lengths and not _lengths_add_up(memoryview(packet)))
        yield (
            MISSING if packet.pts is None else packet.pts,
            MISSING if packet.dts is None else packet.dts,
            -1 if packet.pos is None else packet.pos,
            packet.size,
            packet.duration or 0,
            packet.is_keyframe * KEYFRAME | packet.is_discard * HIDDEN | is_corrupt * CORRUPT,
        )


def _has_length_prefixes(stream: VideoStream) -> bool:
    """Whether packets are H.264 or HEVC units, each behind its length in four bytes."""
    header = stream.codec_context.extradata or b""
    place = {"h264": 4, "hevc": 21}.get(stream.codec_context.name)
    return place is not None and len(header) > place and header[0] == 1 and header[place] & 3 == 3


def _unit_starts(packet: memoryview) -> Iterator[int]:
    """Where each length-prefixed unit begins, and lastly where the next one would."""
    place = 0
    while length := int.from_bytes(packet[place : place + 4]):
        yield place + 4
        place += 4 + length
    yield place + 4


def _lengths_add_up(packet: memoryview) -> bool:
    *units, after = _unit_starts(packet)
    return bool(units) and after - 4 <= len(packet)  # some recorders pad with zeros
