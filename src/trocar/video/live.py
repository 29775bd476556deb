"""Frames from a camera, stream or file as they come, each made from the past alone."""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import astuple, dataclass, field, replace

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from trocar.video.area import SURVEYED_PICTURES, PictureArea, find_area, is_lit
from trocar.video.frame import Frame, Pixels
from trocar.video.frame_folder import FrameFolder
from trocar.video.live_feed import Arrival, Feed
from trocar.video.live_source import LiveSource
from trocar.video.plan import check_rate
from trocar.video.reading import AS_STORED, SHAPE_TOLERANCE, Reading, Stereo
from trocar.video.recording import Recording
from trocar.video.rendering import Renderer, survey_renderer
from trocar.video.stereo import agreed, packing_of
from trocar.video.tags import shown_size
from trocar.video.tracks import LARGEST

_SURVEY_EVERY_S = (1, 20)  # until there are enough pictures, and from then on
_LEAST_MOVE = 0.02


@dataclass(frozen=True, slots=True)
class LiveFrame(Frame):
    arrived_s: float = field(compare=False)
    """`time.perf_counter()` when its bytes came in, before decoding: latency counts from here."""


def _unheard(message: str) -> None:
    pass


def follow(
    source: str | os.PathLike[str],
    rate_hz: float,
    *,
    realtime: bool | None = None,
    reconnect_s: float = math.inf,
    notify: Callable[[str], None] = _unheard,
) -> Generator[LiveFrame, None, None]:
    """The first picture at or after each tick of `rate_hz`. No later picture affects it.

    In `realtime`, the default for all but files, a file plays at its own speed, a slow caller
    gets the newest frame and misses those before, and a lost source is tried again for
    `reconnect_s`. `notify` hears of losses and returns, from another thread.
    """
    check_rate(rate_hz)
    parsed = LiveSource.parse(os.fspath(source))
    realtime = parsed.kind != "file" if realtime is None else realtime
    feed = Feed(parsed, realtime=realtime, reconnect_s=reconnect_s, notify=notify)

    def arrivals() -> Generator[Arrival, None, None]:
        with closing(feed.arrivals()) as own:
            yield from (one._replace(time_s=one.reading.lead_s + one.time_s) for one in own)

    frames = _at_ticks(arrivals(), rate_hz)
    return _newest(frames, stop=feed.stop) if realtime else frames


def replay(recording: Recording, rate_hz: float) -> Generator[LiveFrame, None, None]:
    """What `follow` would have given while the recording was made, across all its parts."""
    check_rate(rate_hz)

    def arrivals() -> Generator[Arrival, None, None]:
        for start_s, part in recording.timed_parts():
            if isinstance(part, FrameFolder):  # stills that no tick takes need not be read
                ticks = [_tick(start_s + time_s, rate_hz) for time_s in part.times_s.tolist()]
                _, firsts = np.unique(ticks, return_index=True)
                own = part.make(
                    firsts, lambda: lambda at_s, image: Arrival(at_s, 0, image, AS_STORED)
                )
            else:
                track = LARGEST if part.reading.as_stored else None
                source = LiveSource("file", str(part.path), track=track)
                own = Feed(source, realtime=False, reconnect_s=0, notify=_unheard).arrivals()
            with closing(own):
                yield from (one._replace(time_s=start_s + one.time_s) for one in own)

    return _at_ticks(arrivals(), rate_hz)


def _tick(time_s: float, rate_hz: float) -> int:
    return math.floor(time_s * rate_hz + 1e-6)


def _at_ticks(
    arrivals: Generator[Arrival, None, None], rate_hz: float
) -> Generator[LiveFrame, None, None]:
    cropper, last_tick = None, -1
    with closing(arrivals):
        for time_s, arrived_s, image, reading in arrivals:
            if (tick := _tick(time_s, rate_hz)) > last_tick:
                last_tick = tick
                if cropper is None or not cropper.serves(reading):
                    cropper = _Cropper(reading)
                yield LiveFrame(time_s, cropper.frame(time_s, image).jpeg, arrived_s)


class _Cropper:
    """Crops to the eye and area found in the last few minutes, until they clearly change."""

    _area: PictureArea
    _shape: float
    _next_survey_s: float

    def __init__(self, tagged: Reading):
        self._tagged, self._scaler = tagged, VideoReformatter()
        self._packings: deque[Stereo | None] = deque(maxlen=SURVEYED_PICTURES)
        self._start(tagged)

    def serves(self, tagged: Reading) -> bool:
        return self._tagged is tagged or self._tagged == replace(tagged, lead_s=self._tagged.lead_s)

    def frame(self, time_s: float, image: av.VideoFrame) -> Frame:
        if self._shape and abs(self._shape_of(image) / self._shape - 1) > SHAPE_TOLERANCE:
            self._start(self._reading)
        if time_s >= self._next_survey_s and is_lit(view := self._whole.pixels(image)):
            if (stereo := self._stereo(image)) != self._reading.stereo:
                self._start(replace(self._reading, stereo=stereo))
                view = self._whole.pixels(image)
            self._shape = self._shape_of(image)
            self._views.append(view)
            self._next_survey_s = time_s + _SURVEY_EVERY_S[len(self._views) == SURVEYED_PICTURES]
            area = find_area(self._views)
            moves = (
                abs(new - old) for new, old in zip(astuple(area), astuple(self._area), strict=True)
            )
            if max(moves) > _LEAST_MOVE or len(self._views) == 1:
                self._area, self._renderer = area, Renderer(area, self._reading)
        return self._renderer.frame(time_s, image)

    def _start(self, reading: Reading) -> None:
        """Forget the area, which does not hold for pictures of another shape."""
        self._reading, self._whole = reading, survey_renderer(reading)
        self._views: deque[Pixels] = deque(maxlen=SURVEYED_PICTURES)
        self._shape = self._next_survey_s = 0.0
        self._area = PictureArea()
        self._renderer = Renderer(self._area, reading)

    def _shape_of(self, image: av.VideoFrame) -> float:
        width, height = shown_size(image, self._reading)
        return width / height

    def _stereo(self, image: av.VideoFrame) -> Stereo:
        if self._tagged.stereo or self._tagged.as_stored:
            return self._tagged.stereo
        self._packings.append(packing_of(image, self._tagged.crop, self._scaler))
        return agreed(self._packings)


def _newest(
    frames: Generator[LiveFrame, None, None], *, stop: threading.Event
) -> Generator[LiveFrame, None, None]:
    """Reads `frames` on in a thread, so that the source never waits for the caller."""
    changed = threading.Condition()
    newest: deque[LiveFrame] = deque(maxlen=1)
    ending: list[Exception | None] = []

    def read() -> None:
        failure = None
        try:
            for frame in frames:
                with changed:
                    newest.append(frame)
                    changed.notify()
        except Exception as error:
            failure = error
        with changed:
            ending.append(failure)
            changed.notify()

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    try:
        while True:
            with changed:
                changed.wait_for(lambda: newest or ending)
                if not newest:
                    break
                frame = newest.pop()
            yield frame
        if ending[0]:
            raise ending[0]
    finally:
        stop.set()
        reader.join(1)  # a silent source holds it until the read times out; it then closes up
