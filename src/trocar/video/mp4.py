"""The one table of an MP4 that FFmpeg keeps to itself: how long each picture waits to be shown."""

import os
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

Extent = tuple[int, int]


def display_delays(file: BinaryIO, *, track: int, count: int) -> NDArray[np.int64] | None:
    """Display time less decoding time for a track's `count` packets; None if the table differs."""
    extents = [(0, file.seek(0, os.SEEK_END))]
    for name in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"ctts"):
        extents = [inner for extent in extents for inner in boxes(file, extent, name)]
        if name == b"trak":
            extents = extents[track : track + 1]
    if not extents:
        return np.zeros(count, np.int64)
    start, end = extents[0]
    file.seek(start + 8)
    content = file.read(min(max(end - start - 8, 0), 8 * count))
    repeats, delays = np.frombuffer(content, ">i4", len(content) // 8 * 2).reshape(-1, 2).T
    if (repeats < 0).any() or repeats.sum() != count:
        return None
    return np.repeat(delays.astype(np.int64), repeats)


def boxes(file: BinaryIO, within: Extent, name: bytes) -> Iterator[Extent]:
    """Where the contents of the boxes of this name lie."""
    place, end = within
    while place + 8 <= end:
        file.seek(place)
        header = file.read(16)
        size, header_size = int.from_bytes(header[:4]), 8
        if size == 1:
            size, header_size = int.from_bytes(header[8:]), 16
        size = size or end - place
        if header[4:8] == name:
            yield place + header_size, min(place + size, end)
        place += max(size, header_size)
