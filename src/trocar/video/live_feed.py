"""The pictures of a live source as they arrive, on one clock, across lost connections."""

import math
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from trocar.errors import InputError
from trocar.video.live_source import SILENCE_S, LiveSource
from trocar.video.packets import VideoPacket, read_packets
from trocar.video.reading import Reading
from trocar.video.tags import PixelAspects, sound_lead_s, tagged_reading
from trocar.video.timestamps import LONGEST_PAUSE_S, WITHOUT_DISPLAY_TIMES

_MOST_LAG_S = 0.5
_RETRY_S = 0.5
_POLL_S = 0.002


class Arrival(NamedTuple):
    time_s: float
    arrived_s: float
    image: av.VideoFrame
    reading: Reading
    """What the source's tags say."""


class Feed:
    """Decodes every picture of a source, until it ends or `stop` is set."""

    def __init__(
        self,
        source: LiveSource,
        *,
        realtime: bool,
        reconnect_s: float,
        notify: Callable[[str], None],
    ):
        self.stop = threading.Event()
        self._source, self._realtime = source, realtime
        self._reconnect_s, self._notify = reconnect_s, notify
        self._last: tuple[float, float] | None = None  # the latest picture's time and arrival

    def arrivals(self) -> Generator[Arrival, None, None]:
        is_lost = False
        while not self.stop.is_set():
            try:
                with self._source.open() as (container, stream):
                    # A file that is served over HTTP has a length, and an end that is no loss.
                    is_finite = self._source.kind == "file" or bool(
                        container.size and container.duration
                    )
                    for arrival in self._timed(container, stream, is_finite=is_finite):
                        if is_lost:
                            self._notify(f"{self._source}: the picture is back")
                        is_lost = False
                        yield arrival
            except InputError:
                if not is_lost:
                    raise
            if self.stop.is_set():
                return
            if not self._last:
                raise InputError(f"{self._source}: gives no picture that can be decoded")
            if is_finite or not self._realtime:
                return
            if time.perf_counter() - self._last[1] > self._reconnect_s:
                raise InputError(f"{self._source}: no picture for {self._reconnect_s:g} s")
            if not is_lost:
                self._notify(f"{self._source}: the picture is lost; trying again")
            is_lost = True
            self.stop.wait(_RETRY_S)

    def _timed(
        self, container: InputContainer, stream: VideoStream, *, is_finite: bool
    ) -> Iterator[Arrival]:
        """One connection's pictures. Where the source's clock breaks, time runs on regardless."""
        unit, period_s = stream.time_base or 1, 1 / float(stream.guessed_rate or 25)
        origin: tuple[int, float] | None = None  # a timestamp, and the time that it stands for
        reading, aspect = None, float(stream.sample_aspect_ratio or 1)
        for stamp, arrived_s, image in self._decoded(container, stream, is_finite=is_finite):
            if reading is None:
                crop = self._source.crop(container, stream)
                reading = tagged_reading(image, container_aspect=aspect, crop=crop)
                if is_finite and stamp is not None:
                    lead_s = sound_lead_s(container, first_picture_s=float(stamp * unit))
                    reading = replace(reading, lead_s=lead_s)
            last_s, last_arrived_s = self._last or (-period_s, arrived_s)
            time_s = math.nan
            if origin and stamp is not None:
                time_s = origin[1] + float((stamp - origin[0]) * unit)
            if not -0.5 < time_s - last_s < LONGEST_PAUSE_S:
                time_s = last_s + max(period_s, 0 if is_finite else arrived_s - last_arrived_s)
                origin = None if stamp is None else (stamp, time_s)
            self._last = time_s, arrived_s
            yield Arrival(time_s, arrived_s, image, reading)

    def _decoded(
        self, container: InputContainer, stream: VideoStream, *, is_finite: bool
    ) -> Iterator[tuple[int | None, float, av.VideoFrame]]:
        codec = stream.codec_context
        codec.thread_type = (
            "SLICE" if self._realtime else "AUTO"
        )  # frame threads hold pictures back
        by_decoding = container.format.name in WITHOUT_DISPLAY_TIMES
        arrived_s, aspects = time.perf_counter(), PixelAspects()

        def images(
            packet: "VideoPacket | None",
        ) -> Iterator[tuple[int | None, float, av.VideoFrame]]:
            with suppress(av.FFmpegError):
                for image in codec.decode(packet):
                    aspects.note(image, codec)
                    yield image.dts if by_decoding else image.pts, arrived_s, image

        packets = read_packets(container, stream) if is_finite else self._live(container, stream)
        pace = _Pace(self.stop, is_finite=is_finite)
        for packet in packets:
            if self.stop.is_set():
                return
            due_s = pace.admit(packet) if self._realtime else time.perf_counter()
            if due_s is not None:
                arrived_s = due_s
                yield from images(packet)
                pace.asked_s = time.perf_counter()
        yield from images(None)

    def _live(self, container: InputContainer, stream: VideoStream) -> Iterator[VideoPacket]:
        """The packets of a device or stream, until it ends, fails or falls silent."""
        heard_s = time.perf_counter()
        while time.perf_counter() - heard_s < SILENCE_S:
            try:
                for packet in container.demux(stream):
                    if packet.size:
                        yield packet
                        heard_s = time.perf_counter()
            except av.BlockingIOError:  # a device on macOS says so between any two pictures
                if not self.stop.wait(_POLL_S):
                    continue
            except av.FFmpegError:
                pass
            return


class _Pace:
    """Holds a file back to real time, and skips to a later keyframe when decoding falls behind."""

    def __init__(self, stop: threading.Event, *, is_finite: bool):
        self._stop, self._is_finite = stop, is_finite
        self._wall_less_stamp_s: float | None = None
        self._last_stamp_s = 0.0
        self._is_skipping = False
        self.asked_s = time.perf_counter()

    def admit(self, packet: VideoPacket) -> float | None:
        """When the packet arrived, or would have on a live line; None if it is to be dropped."""
        now_s, stamp = time.perf_counter(), packet.pts if packet.dts is None else packet.dts
        if stamp is None:
            return now_s
        stamp_s = float(stamp * packet.time_base)
        step_s, self._last_stamp_s = stamp_s - self._last_stamp_s, stamp_s
        # A stream that kept us waiting, or is early, shows where the present is.
        is_present = not self._is_finite and (
            now_s - self.asked_s > step_s / 2 or (self._wall_less_stamp_s or 0) + stamp_s > now_s
        )
        if self._wall_less_stamp_s is None or is_present or not -0.5 < step_s < LONGEST_PAUSE_S:
            self._wall_less_stamp_s = now_s - stamp_s
        due_s = self._wall_less_stamp_s + stamp_s
        self._stop.wait(max(due_s - now_s, 0))
        is_late = now_s - due_s > _MOST_LAG_S
        self._is_skipping = is_late or (self._is_skipping and not packet.is_keyframe)
        self.asked_s = time.perf_counter()
        return None if self._is_skipping else due_s
