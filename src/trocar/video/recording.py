"""A video file, read as small frames at chosen times."""

import heapq
import os
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path

import av
import numpy as np

from trocar.clock import format_time
from trocar.errors import InputError, UsageError
from trocar.video.ahead import usable_cores, work_ahead
from trocar.video.area import SURVEYED_PICTURES, PictureArea, find_area, is_lit
from trocar.video.damage import report_damage, report_shortfall
from trocar.video.decoding import Decoder, Picture
from trocar.video.frame import Frame
from trocar.video.index import index_packets
from trocar.video.opening import open_video
from trocar.video.packets import Numbers
from trocar.video.plan import plan_samples, split_into_runs, spread
from trocar.video.rendering import Renderer, quarter_turns, survey_renderer, upright

_FRAMES_AHEAD = 1024
_MOST_THREADS = 16


class Recording:
    """A video file. Times are seconds from its first picture.

    No file is held open between calls. `threads` decode at once; the default is one a core.
    """

    duration_s: float
    frame_rate: float
    """The usual number of pictures a second."""
    start_offset_s: float
    """The file's own timestamp of its first picture."""
    codec: str
    width: int
    """As displayed: upright, in square pixels."""
    height: int

    def __init__(self, path: str | os.PathLike[str], *, threads: int | None = None):
        self.path = Path(path)
        self._threads = threads or min(usable_cores(), _MOST_THREADS)
        with open_video(self.path) as (container, stream):
            self._index = index = index_packets(container, stream, path=self.path)
            self._shortfall = report_shortfall(container, stream, index)
            self.codec = stream.codec_context.codec.canonical_name
            pixel_aspect = float(stream.sample_aspect_ratio or 1)
        self.duration_s, self.start_offset_s = index.duration_s, index.start_offset_s
        self.frame_rate = round(1 / index.period_s, 6)
        image = self._first_image()
        self._turns = quarter_turns(image)
        size = round(image.width * pixel_aspect), image.height
        self.width, self.height = size[::-1] if self._turns % 2 else size

    @property
    def damage(self) -> list[str]:
        """One-line reports of what was found wrong so far; complete after sampling."""
        reports = report_damage(self._index, self._faults.copy()) + self._shortfall
        return [f"{self.path}: {report}" for report in reports]

    @property
    def picture_area(self) -> PictureArea:
        """The part of the picture inside any black surround: one for the whole recording."""
        return self._survey[0]

    def sample_times(
        self, rate_hz: float, *, start_s: float = 0, end_s: float | None = None
    ) -> list[float]:
        """The times that `sample` will give, unless damage has destroyed some."""
        return list(self._index.times_s[self._plan(rate_hz, start_s, end_s)].tolist())

    def sample(
        self, rate_hz: float, *, start_s: float = 0, end_s: float | None = None
    ) -> Generator[Frame, None, None]:
        """Frames in order, at their true times, each within half a period of a tick of `rate_hz`.

        A stretch gives those frames of the whole recording that lie in it or, if there are none,
        the one on screen at its start. Threads decode ahead until the iterator ends or is closed.
        """
        return self._frames(self._plan(rate_hz, start_s, end_s))

    def frame_at(self, time_s: float) -> Frame:
        """The picture that a player shows at `time_s`."""
        self._check_within(time_s)
        if frames := list(self._frames(np.array([self._index.showing_at(time_s)]))):
            return frames[0]
        raise InputError(f"{self.path}: the picture at {format_time(time_s)} is damaged")

    def pictures(
        self, start_s: float = 0, end_s: float | None = None
    ) -> Generator[tuple[float, av.VideoFrame], None, None]:
        """Every picture on screen during a stretch, with its time: whole, upright, deinterlaced.

        The first may date from before `start_s`. Size and pixel format are the file's own.
        """
        self._check_within(start_s, end_s)
        index = self._index
        times_s, first_s = index.times_s[index.shown], index.times_s[index.showing_at(start_s)]
        wanted = index.shown[(times_s >= first_s) & (times_s < (end_s or np.inf))]
        decoder = Decoder(
            self.path, index, faults=self._faults, strict=False, threads=self._threads
        )
        with closing(decoder):
            timed = ((picture.time_s, picture.image) for picture in decoder.pictures(wanted))
            yield from upright(timed, turns=self._turns)

    def _check_within(self, time_s: float, end_s: float | None = None) -> None:
        if end_s is not None and not end_s > time_s:
            raise UsageError(f"the end, {end_s:g} s, must come after the start, {time_s:g} s")
        if not 0 <= time_s <= self.duration_s:
            raise UsageError(
                f"{time_s:g} s is outside {self.path}, which runs from 0 to {self.duration_s:g} s"
            )

    def _plan(self, rate_hz: float, start_s: float, end_s: float | None) -> Numbers:
        self._check_within(start_s, end_s)
        wanted = plan_samples(self._index, rate_hz)
        times_s = self._index.times_s[wanted]
        wanted = wanted[(times_s >= start_s) & (times_s < (end_s or np.inf))]
        return wanted if len(wanted) else np.array([self._index.showing_at(start_s)])

    def _frames(self, wanted: Numbers) -> Generator[Frame, None, None]:
        area, surveyed = self._survey
        ready = [surveyed[number] for number in wanted.tolist() if number in surveyed]

        @contextmanager
        def open_tools() -> Iterator[tuple[Decoder, Renderer]]:
            with self._open_decoder() as decoder:
                yield decoder, Renderer(area, turns=self._turns)

        def render(tools: tuple[Decoder, Renderer], run: Numbers) -> Iterator[Frame]:
            decoder, renderer = tools
            return (renderer.frame(p.time_s, p.image) for p in decoder.pictures(run))

        runs = split_into_runs(self._index, wanted[~np.isin(wanted, list(surveyed))])
        decoded = work_ahead(
            runs, open_tool=open_tools, work=render, workers=self._threads, limit=_FRAMES_AHEAD
        )
        last_s = -np.inf
        with closing(decoded):
            for frame in heapq.merge(ready, decoded, key=lambda frame: frame.time_s):
                if frame.time_s > last_s:  # a stand-in may repeat the frame before
                    last_s = frame.time_s
                    yield frame

    @cached_property
    def _survey(self) -> tuple[PictureArea, dict[int, Frame]]:
        """The picture area, and frames of the pictures it was found on, to spare decoding twice."""
        index, whole = self._index, survey_renderer(self._turns)
        # Keyframes are cheap, but a short clip's only one may belong to a black opening.
        for numbers in (index.shown[np.isin(index.shown, index.keyframes)], index.shown):
            pictures = self._decode(spread(numbers, SURVEYED_PICTURES))
            views = [whole.pixels(picture.image) for picture in pictures]
            if any(map(is_lit, views)):
                break
        area = find_area(views)
        renderer = Renderer(area, turns=self._turns)
        return area, {p.number: renderer.frame(p.time_s, p.image) for p in pictures}

    def _decode(self, numbers: Numbers) -> list[Picture]:
        pictures = work_ahead(
            split_into_runs(self._index, numbers),
            open_tool=self._open_decoder,
            work=Decoder.pictures,
            workers=self._threads,
            limit=len(numbers),
        )
        return list(pictures)

    def _first_image(self) -> av.VideoFrame:
        """Also settles how strictly to decode: some recorders bend the standard all through."""
        index = self._index
        tries = [index.shown[:3], *spread(index.shown, SURVEYED_PICTURES)[:, None]]
        for numbers in tries:
            for self._strict in (True, False):
                self._faults: set[int] = set()
                pictures = self._decode(numbers)
                if pictures and not (self._strict and self._faults - set(index.corrupt.tolist())):
                    return pictures[0].image
        raise InputError(f"{self.path}: none of its pictures can be decoded")

    def _open_decoder(self) -> closing[Decoder]:
        return closing(Decoder(self.path, self._index, faults=self._faults, strict=self._strict))
