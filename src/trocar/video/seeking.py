"""Reading numbered packets from any keyframe on."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import av

from trocar.video.index import PacketIndex
from trocar.video.opening import open_video
from trocar.video.packets import MISSING, VideoPacket, read_packets

# Without a table of their own these are searched by timestamp, slowly, and wrongly after a reset.
_SEEKS_BY_BYTE = frozenset({"mpeg", "mpegts", "mpegvideo", "h264", "hevc", "m4v"})
_NEAR_BYTES = 100_000  # reading on is cheaper than seeking over less than this
_NEAR_PACKETS = 64


class PacketReader:
    """An open file that knows the number of each packet it reads. For one thread."""

    def __init__(self, path: Path, index: PacketIndex, *, device: str | None = None):
        self._path, self._index, self._device = path, index, device
        self._handles = ExitStack()
        self._next = 0
        self._rewind()

    def close(self) -> None:
        self._handles.close()

    def packets_from(self, keyframe: int) -> Iterator[tuple[int, VideoPacket]]:
        sizes = self._index.sizes
        if keyframe < self._next or sizes[self._next : keyframe].sum() > _NEAR_BYTES:
            if packet := self._seek(keyframe):
                self._next = keyframe + 1
                yield keyframe, packet
            else:
                self._rewind()
        for packet in self._packets:
            number, self._next = self._next, self._next + 1
            if number >= len(sizes):  # the file has grown since it was indexed
                return
            if number >= keyframe:
                yield number, packet

    def _seek(self, keyframe: int) -> "VideoPacket | None":
        """Demuxers land roughly, so aim ever earlier until the very packet is met."""
        index = self._index
        place = int(index.keyframes.searchsorted(keyframe))
        position, stamp = index.positions[keyframe], index.stamps[keyframe]
        beyond = index.positions[keyframe : keyframe + _NEAR_PACKETS].max()
        for back in (0, 1, 2, 4, 16, 64):
            try:
                self._aim_at(int(index.keyframes[max(place - back, 0)]))
            except av.FFmpegError:
                continue
            for packet in self._packets:
                here = packet.pos == position if position >= 0 else packet.pts == stamp != MISSING
                if here and packet.size == index.sizes[keyframe]:
                    return packet
                if (packet.pos or 0) > beyond:
                    break
        return None

    def _aim_at(self, number: int) -> None:
        index = self._index
        if index.format_name in _SEEKS_BY_BYTE:
            # Not every packet has a position; one shortly before it has.
            nearby = index.positions[max(number - _NEAR_PACKETS, 0) : number + 1]
            self._container.seek(int(nearby.max(initial=0)), unsupported_byte_offset=True)
        else:
            self._container.seek(int(index.stamps[number]), stream=self.stream)
        self._packets = read_packets(self._container, self.stream)

    def _rewind(self) -> None:
        self._handles.close()
        index = self._index
        opened = open_video(
            self._path, known_format=index.format_name, track=index.track, device=self._device
        )
        self._container, self.stream = self._handles.enter_context(opened)
        self._packets = read_packets(self._container, self.stream)
        self._next = 0
