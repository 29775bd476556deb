"""Decoding chosen pictures, and no more than they need."""

from collections import Counter, deque
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import av
import numpy as np
from av.video.stream import VideoStream

from trocar.video.opening import open_video
from trocar.video.packets import MISSING, Numbers, PacketIndex, read_packets

_SEEKS_BY_BYTE = frozenset({"mpeg", "mpegts", "mpegvideo", "h264", "hevc", "m4v"})
_READ_THROUGH_BYTES = 200_000  # reading on is cheaper than seeking over less than this
_STAND_IN_S = 0.1


class Decoder:
    """One thread's own way into a file. Times of pictures found damaged go to `faults_s`."""

    def __init__(self, path: Path, index: PacketIndex, *, faults_s: set[float], threads: int = 1):
        self._path, self._index, self._faults_s, self._threads = path, index, faults_s, threads
        self._handles = ExitStack()
        self._rewind()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._handles.close()

    def pictures(self, run: Numbers) -> Iterator[tuple[float, av.VideoFrame]]:
        """The pictures of one run with their times, less those that damage has destroyed."""
        times_s = self._index.times_s
        pending_s = deque(times_s[run].tolist())
        spare: tuple[float, av.VideoFrame] | None = None
        for time_s, picture in self._decode(run):
            while pending_s and pending_s[0] < time_s:
                yield from self._stand_in(pending_s.popleft(), spare)
                spare = None
            if pending_s and pending_s[0] == time_s:
                yield pending_s.popleft(), picture
                spare = None
            else:
                spare = time_s, picture
            if not pending_s:
                return
        for missed_s in pending_s:
            yield from self._stand_in(missed_s, spare)
            spare = None

    def _stand_in(
        self, missed_s: float, spare: tuple[float, av.VideoFrame] | None
    ) -> Iterator[tuple[float, av.VideoFrame]]:
        """Some packets, such as second fields, give no picture: the one before stays on screen."""
        if spare and missed_s - spare[0] < _STAND_IN_S:
            yield spare
        else:
            self._faults_s.add(missed_s)

    def _decode(self, run: Numbers) -> Iterator[tuple[float, av.VideoFrame]]:
        index = self._index
        seen: Counter[int] = Counter()
        for picture in self._feed(run):
            if picture.pts is None:
                continue
            number = picture.pts
            if index.counts_pictures:
                group = int(index.keyframes[np.searchsorted(index.keyframes, number, "right") - 1])
                number = group + seen[group]
                seen[group] += 1
            time_s = float(index.times_s[min(number, len(index.times_s) - 1)])
            if picture.is_corrupt and not np.isnan(time_s):
                self._faults_s.add(time_s)
            yield time_s, picture

    def _feed(self, run: Numbers) -> Iterator[av.VideoFrame]:
        """Whatever the decoder gives for the run, each picture's `pts` being its packet number."""
        index = self._index
        entry, last, wanted = int(index.entries(run[:1])[0]), int(run.max()), set(run.tolist())
        if index.counts_pictures:
            last += 32  # the furthest that a picture is reordered
        self._stream.codec_context.flush_buffers()
        for number, packet in self._packets_from(entry):
            codec = self._stream.codec_context
            needed = number in wanted or number == entry or index.counts_pictures
            codec.skip_frame = "DEFAULT" if needed else "NONREF"
            packet.pts = packet.dts = number
            try:
                yield from codec.decode(packet)
            except av.FFmpegError:
                if index.times_s[number] >= index.times_s[entry]:
                    self._faults_s.add(float(index.times_s[number]))
            if number >= last:
                break
        try:
            yield from self._stream.codec_context.decode(None)
        except av.FFmpegError:
            return

    def _packets_from(self, first: int) -> Iterator[tuple[int, "av.Packet[VideoStream]"]]:
        sizes = self._index.sizes
        if first < self._next or sizes[self._next : first].sum() > _READ_THROUGH_BYTES:
            if packet := self._seek(first):
                self._next = first + 1
                yield first, packet
            else:
                self._rewind()
        for packet in self._packets:
            number, self._next = self._next, self._next + 1
            if first <= number < len(sizes):
                yield number, packet

    def _seek(self, keyframe: int) -> "av.Packet[VideoStream] | None":
        """Move to a keyframe. Demuxers land roughly, so aim ever earlier until it is met."""
        index = self._index
        place = int(np.searchsorted(index.keyframes, keyframe))
        position, stamp = index.positions[keyframe], index.stamps[keyframe]
        for back in (0, 1, 2, 4, 16, 64):
            aim = int(index.keyframes[max(place - back, 0)])
            try:
                if self._container.format.name in _SEEKS_BY_BYTE:
                    known = int(index.positions[max(aim - 64, 0) : aim + 1].max(initial=0))
                    self._container.seek(known, unsupported_byte_offset=True)
                else:
                    self._container.seek(int(index.stamps[aim]), stream=self._stream)
            except av.FFmpegError:
                continue
            self._packets = read_packets(self._container, self._stream)
            beyond = index.positions[keyframe : keyframe + 64].max()
            for packet in self._packets:
                here = packet.pos == position if position >= 0 else packet.pts == stamp != MISSING
                if here and packet.size == index.sizes[keyframe]:
                    return packet
                if (packet.pos or 0) > beyond:
                    break
        return None

    def _rewind(self) -> None:
        self._handles.close()
        self._container, self._stream = self._handles.enter_context(open_video(self._path))
        self._stream.codec_context.thread_type = "FRAME"
        self._stream.codec_context.thread_count = self._threads
        self._packets = read_packets(self._container, self._stream)
        self._next = 0
