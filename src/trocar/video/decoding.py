"""Decoding chosen pictures, and no more than they need."""

from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import av
from av.video.codeccontext import VideoCodecContext

from trocar.video.index import PacketIndex
from trocar.video.packets import Numbers, is_clean_start, starts_a_refresh
from trocar.video.seeking import PacketReader
from trocar.video.tags import PixelAspects

_DEEPEST_REORDERING = 32
_STAND_IN_S = 0.1
# Damage smears pictures until the next keyframe. They are left out if it comes within this
# time; otherwise a smeared picture is better than none.
_SMEAR_S = 12


class Picture(NamedTuple):
    number: int
    time_s: float
    image: av.VideoFrame


class _StrictCodecError(Exception):
    """The strict codec met something that it would otherwise have painted over."""


class Decoder:
    """One thread's own way into a file. The numbers of damaged packets are added to `faults`.

    Every run starts afresh at its keyframe, so pictures do not depend on who decodes what.
    FFmpeg hides damage unless told to give up at it. So a `strict` decoder tells it to, notes
    the place, and decodes that run again with a lenient codec.
    """

    def __init__(
        self,
        path: Path,
        index: PacketIndex,
        *,
        faults: set[int],
        strict: bool,
        threads: int = 1,
        device: str | None = None,
    ):
        self._device = device
        self._threads = threads  # where there are many runs, one each in parallel scales better
        self._path, self._index, self._faults, self._strict = path, index, faults, strict
        self._readers: dict[bool, PacketReader] = {}
        self._corrupt = set(index.corrupt.tolist())
        self._run_faults: set[int] = set()

    def close(self) -> None:
        for reader in self._readers.values():
            reader.close()

    def pictures(self, run: Numbers) -> Iterator[Picture]:
        """The pictures of one run in display order, less those that damage has destroyed."""
        pending, entry = deque(run.tolist()), int(self._index.entries(run[:1])[0])
        self._run_faults = set()
        try:
            yield from self._pick(pending, entry, strict=self._strict)
        except _StrictCodecError:
            yield from self._pick(pending, entry, strict=False)

    def _pick(self, pending: deque[int], entry: int, *, strict: bool) -> Iterator[Picture]:
        times_s = self._index.times_s
        passed: Picture | None = None
        for picture in self._decode(list(pending), entry, strict=strict):
            while pending and times_s[pending[0]] < picture.time_s:
                yield from self._stand_in(pending.popleft(), passed)
                passed = None
            passed = picture
            if pending and pending[0] == picture.number:
                pending.popleft()
                yield from self._unless_smeared(picture)
                passed = None
            if not pending:
                return
        for number in pending:
            yield from self._stand_in(number, passed)
            passed = None

    def _stand_in(self, missed: int, passed: Picture | None) -> Iterator[Picture]:
        """Some packets, such as second fields, give no picture: the one before stays on screen."""
        if passed and self._index.times_s[missed] - passed.time_s < _STAND_IN_S:
            yield from self._unless_smeared(passed)
        else:
            self._faults.add(missed)

    def _unless_smeared(self, picture: Picture) -> Iterator[Picture]:
        index, number = self._index, picture.number
        is_smeared = any(index.keyframe_before(number) <= f <= number for f in self._run_faults)
        if is_smeared and index.next_keyframe_s(number) - picture.time_s <= _SMEAR_S:
            self._faults.add(number)
        else:
            yield picture

    def _decode(self, wanted: list[int], entry: int, *, strict: bool) -> Iterator[Picture]:
        index = self._index
        pictures = self._timed(self._feed(wanted, entry, strict=strict))
        first = next(pictures, None)
        if (not first or first.time_s > index.times_s[wanted[0]]) and entry > index.keyframes[0]:
            # With gradual refresh, a keyframe only starts to build a picture.
            earlier = index.keyframe_before(entry - 1)
            yield from self._timed(self._feed(wanted, earlier, strict=strict))
        elif first:
            yield first
            yield from pictures

    def _timed(self, images: Iterator[av.VideoFrame]) -> Iterator[Picture]:
        index = self._index
        seen: Counter[int] = Counter()
        for image in images:
            if (number := image.pts) is None:
                continue
            if index.counts_pictures:
                keyframe = index.keyframe_before(number)
                number = min(keyframe + seen[keyframe], len(index.times_s) - 1)
                seen[keyframe] += 1
            yield Picture(number, float(index.times_s[number]), image)

    def _feed(self, wanted: list[int], entry: int, *, strict: bool) -> Iterator[av.VideoFrame]:
        """Whatever the codec gives, each image's `pts` being its packet's number."""
        index = self._index
        if strict not in self._readers:
            self._readers[strict] = PacketReader(self._path, index, device=self._device)
        reader, needed, codec = self._readers[strict], self._needed(wanted, entry), None
        last, aspects = max(needed), PixelAspects()
        for number, packet in reader.packets_from(entry):
            if codec is None:
                codec, keyframe = self._fresh_codec(reader, strict=strict), packet
            codec.skip_frame = "DEFAULT" if number in needed else "NONREF"
            packet.pts = packet.dts = number
            if number in self._corrupt:
                self._note_fault(number)
            try:
                yield from (aspects.note(image, codec) for image in codec.decode(packet))
            except av.FFmpegError:
                # After an open start, a sound stream too misses pictures from the group before.
                is_leading = index.times_s[number] < index.times_s[entry]
                stands_alone = number == entry and not starts_a_refresh(keyframe, reader.stream)
                if not is_leading and (stands_alone or is_clean_start(keyframe, reader.stream)):
                    self._note_fault(number)
                if strict:
                    raise _StrictCodecError from None
            if number >= last:
                break
        if codec:
            with suppress(av.FFmpegError):
                yield from (aspects.note(image, codec) for image in codec.decode(None))

    def _needed(self, wanted: list[int], entry: int) -> set[int]:
        """The packets to decode even though no other picture leans on them."""
        if self._index.counts_pictures:
            return set(range(entry, max(wanted) + _DEEPEST_REORDERING))
        # A picture's two fields may come in a packet each.
        offsets = (-1, 0, 1) if self._index.is_interlaced else (0,)
        return {number + offset for number in (entry, *wanted) for offset in offsets}

    def _note_fault(self, number: int) -> None:
        self._faults.add(number)
        self._run_faults.add(number)

    def _fresh_codec(self, reader: PacketReader, *, strict: bool) -> VideoCodecContext:
        codec = reader.stream.codec_context
        if codec.is_open:
            codec.flush_buffers()
        else:
            codec.options = {"err_detect": "explode"} if strict else {}
            codec.thread_type, codec.thread_count = "FRAME", self._threads
            codec.reorder_depth = self._index.reorder_depth
        return codec
