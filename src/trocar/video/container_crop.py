"""The crop that a container asks of players, which PyAV 18 does not pass on."""

import os
import struct
from collections.abc import Iterator
from typing import BinaryIO

from av.container import InputContainer
from av.video.stream import VideoStream

from trocar.video.mp4 import Extent, boxes
from trocar.video.reading import WHOLE, Edges

_SAMPLE_ENTRY_BYTES = 78
_SEGMENT, _TRACKS, _TRACK, _VIDEO = 0x18538067, 0x1654AE6B, 0xAE, 0xE0
_PIXEL_SIZE, _PIXEL_CROPS = (0xB0, 0xBA), (0x54CC, 0x54BB, 0x54DD, 0x54AA)


def container_crop(container: InputContainer, stream: VideoStream, file: BinaryIO) -> Edges:
    """The whole picture if there is no crop, or a senseless one."""
    whole = 0, file.seek(0, os.SEEK_END)
    try:
        match container.format.name.split(",")[0]:
            case "mov":
                edges = _clean_aperture(file, whole, track_id=stream.id)
            case "matroska":
                edges = _pixel_crop(file, whole, place=container.streams.video.index(stream))
            case _:
                return WHOLE
    except (struct.error, ZeroDivisionError, StopIteration, IndexError):
        return WHOLE
    left, top, right, bottom = (min(max(edge, 0.0), 1.0) for edge in edges)
    return (left, top, right, bottom) if min(right - left, bottom - top) > 0.01 else WHOLE


def _clean_aperture(file: BinaryIO, whole: Extent, *, track_id: int) -> Edges:
    def numbers(place: int, layout: str) -> tuple[int, ...]:
        file.seek(place)
        return struct.unpack(layout, file.read(struct.calcsize(layout)))

    def id_of(track: Extent) -> int:
        header, _ = next(boxes(file, track, b"tkhd"))
        return numbers(header + (20 if numbers(header, "B")[0] else 12), ">i")[0]

    tracks = boxes(file, next(boxes(file, whole, b"moov")), b"trak")
    extent = next(track for track in list(tracks) if id_of(track) == track_id)
    for name in (b"mdia", b"minf", b"stbl", b"stsd"):
        extent = next(boxes(file, extent, name))
    entry = extent[0] + 8
    length, width, height = numbers(entry, ">I28xHH")
    aperture, _ = next(boxes(file, (entry + 8 + _SAMPLE_ENTRY_BYTES, entry + length), b"clap"))
    ratios = numbers(aperture, ">IIIIiIiI")
    across, down, right_by, down_by = (ratios[at] / ratios[at + 1] for at in range(0, 8, 2))
    left, top = (width - across) / 2 + right_by, (height - down) / 2 + down_by
    return left / width, top / height, (left + across) / width, (top + down) / height


def _pixel_crop(file: BinaryIO, whole: Extent, *, place: int) -> Edges:
    def inside(extent: Extent, wanted: int) -> Iterator[Extent]:
        return (content for name, content in _elements(file, extent) if name == wanted)

    tracks = next(inside(next(inside(whole, _SEGMENT)), _TRACKS))
    video = [one for track in inside(tracks, _TRACK) for one in inside(track, _VIDEO)][place]
    values = {}
    for name, (start, end) in _elements(file, video):
        file.seek(start)
        values[name] = int.from_bytes(file.read(min(end - start, 8)))
    width, height = (values.get(name, 0) for name in _PIXEL_SIZE)
    left, top, right, bottom = (values.get(name, 0) for name in _PIXEL_CROPS)
    return left / width, top / height, 1 - right / width, 1 - bottom / height


def _elements(file: BinaryIO, extent: Extent) -> Iterator[tuple[int, Extent]]:
    """The id of each EBML element, and where its content lies."""
    place, end = extent
    while place < end:
        file.seek(place)
        header = file.read(18)
        id_bytes = 9 - header[0].bit_length()
        size_bytes = 9 - header[id_bytes].bit_length()
        all_ones = (1 << 7 * size_bytes) - 1  # which stands for an unknown size
        size = int.from_bytes(header[id_bytes : id_bytes + size_bytes]) & all_ones
        start = place + id_bytes + size_bytes
        place = end if size == all_ones else min(start + size, end)
        yield int.from_bytes(header[:id_bytes]), (start, place)
