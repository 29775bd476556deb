"""A video file, read as small frames at chosen times."""

import os
from collections.abc import Generator, Iterator
from functools import cached_property
from pathlib import Path

import numpy as np

from trocar.clock import format_time
from trocar.errors import InputError, UsageError
from trocar.video.ahead import usable_cores, work_ahead
from trocar.video.area import SURVEY_SIZE, AreaSurvey, PictureArea
from trocar.video.decoding import Decoder
from trocar.video.frame import Frame
from trocar.video.opening import open_video
from trocar.video.packets import Numbers, index_packets
from trocar.video.plan import plan_samples, split_into_runs
from trocar.video.rendering import Renderer, quarter_turns

_SURVEYED_PICTURES = 12
_FRAMES_AHEAD = 1024


class Recording:
    """A video file. Times are seconds from its first picture. It holds no file open."""

    def __init__(self, path: str | os.PathLike[str], *, threads: int | None = None):
        self.path = Path(path)
        self._threads = threads or min(usable_cores(), 16)
        self._faults_s: set[float] = set()
        with open_video(self.path) as (container, stream):
            self._index = index_packets(container, stream, name=str(self.path))
            self.codec: str = stream.codec_context.codec.canonical_name
            aspect = float(stream.sample_aspect_ratio or 1)
        self.duration_s = self._index.duration_s
        self.frame_rate = 1 / self._index.period_s
        with self._open_decoder() as decoder:
            runs = split_into_runs(self._index, self._index.shown)
            found = next((p for run in runs[:20] for _, p in decoder.pictures(run[:1])), None)
        if found is None:
            raise InputError(f"{self.path}: none of its pictures can be decoded")
        self._turns = quarter_turns(found)
        size = round(found.width * aspect), found.height
        self.width, self.height = size[::-1] if self._turns % 2 else size

    @property
    def damage(self) -> list[str]:
        return [f"{self.path}: damaged at {format_time(s)}" for s in sorted(self._faults_s)[:1]]

    @cached_property
    def picture_area(self) -> PictureArea:
        index, survey = self._index, AreaSurvey()
        keyframes = index.keyframes[~np.isnan(index.times_s[index.keyframes])]
        choice = keyframes if len(keyframes) else index.shown[:1]
        places = np.unique(np.linspace(0, len(choice) - 1, _SURVEYED_PICTURES).astype(int))
        renderer = Renderer(PictureArea(), turns=self._turns, size=SURVEY_SIZE)
        with self._open_decoder() as decoder:
            for run in split_into_runs(index, choice[places]):
                for _, picture in decoder.pictures(run):
                    survey.add(renderer.pixels(picture))
        return survey.area()

    def sample_times(
        self, rate_hz: float, *, start_s: float = 0, end_s: float | None = None
    ) -> list[float]:
        """The times that `sample` will give, unless damage has destroyed some."""
        return list(self._index.times_s[self._plan(rate_hz, start_s, end_s)].tolist())

    def sample(
        self, rate_hz: float, *, start_s: float = 0, end_s: float | None = None
    ) -> Generator[Frame, None, None]:
        return self._frames(self._plan(rate_hz, start_s, end_s))

    def frame_at(self, time_s: float) -> Frame:
        """The picture that a player shows at `time_s`."""
        self._check_within(time_s)
        for frame in list(self._frames(np.array([self._index.showing_at(time_s)]))):
            return frame
        raise InputError(f"{self.path}: the picture at {format_time(time_s)} is damaged")

    def _check_within(self, time_s: float) -> None:
        if not 0 <= time_s <= self.duration_s:
            raise UsageError(
                f"{self.path} runs from 0 to {self.duration_s:g} s; {time_s:g} s is outside it"
            )

    def _plan(self, rate_hz: float, start_s: float, end_s: float | None) -> Numbers:
        self._check_within(start_s)
        if end_s is not None and not end_s > start_s:
            raise UsageError(f"the end, {end_s:g} s, must come after the start, {start_s:g} s")
        wanted = plan_samples(self._index, rate_hz)
        times_s = self._index.times_s[wanted]
        wanted = wanted[(times_s >= start_s) & (times_s < (end_s or np.inf))]
        return wanted if len(wanted) else np.array([self._index.showing_at(start_s)])

    def _open_decoder(self) -> Decoder:
        return Decoder(self.path, self._index, faults_s=self._faults_s)

    def _frames(self, wanted: Numbers) -> Generator[Frame, None, None]:
        area, runs = self.picture_area, split_into_runs(self._index, wanted)
        renderers: dict[Decoder, Renderer] = {}

        def render(decoder: Decoder, run: Numbers) -> Iterator[Frame]:
            renderer = renderers.setdefault(decoder, Renderer(area, turns=self._turns))
            return (renderer.frame(time_s, picture) for time_s, picture in decoder.pictures(run))

        return work_ahead(
            runs,
            open_tool=self._open_decoder,
            work=render,
            workers=self._threads,
            limit=_FRAMES_AHEAD,
        )
