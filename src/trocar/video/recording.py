"""A recording, read as small frames at chosen times."""

import heapq
import math
import os
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from trocar.clock import format_time
from trocar.cores import core_count
from trocar.errors import InputError, UsageError, reworded
from trocar.video.area import SURVEYED_PICTURES, PictureArea, find_area, is_lit
from trocar.video.frame import Frame
from trocar.video.frame_folder import FrameFolder
from trocar.video.index import PacketIndex
from trocar.video.packets import Numbers
from trocar.video.part import Maker, Part
from trocar.video.plan import plan_samples, spread
from trocar.video.reading import SHAPE_TOLERANCE, Reading, starts_of
from trocar.video.rendering import Renderer, survey_renderer
from trocar.video.settling import settled_readings
from trocar.video.tags import shown_size
from trocar.video.timestamps import LONGEST_PAUSE_S
from trocar.video.video_file import VideoFile

_MOST_THREADS = 16
_LONGEST_JOIN_S = 5

_PathLike = str | os.PathLike[str]
_Surveyed = tuple[int, float, av.VideoFrame]  # a part's number, a time in it, and the picture


class Recording:
    """A video file, a folder of frames, or several of either in a row, on one clock.

    Times are seconds on a player's clock. `fps` is the rate of a folder's frames. No file is
    held open between calls. `threads` decode at once; the default is one a core. The `shortcut`
    of an earlier opening of the very same files spares reading them through again, and its
    `readings` give the same times and pictures as then.
    """

    parts: list[Part]
    part_durations_s: list[float]
    """From each part's first picture on."""
    leads_s: list[float]
    """How long each part's sound plays before that."""
    duration_s: float
    frame_rate: float
    """The usual number of pictures a second."""
    start_offset_s: float
    """The first file's own timestamp of its first picture."""
    codec: str

    def __init__(
        self,
        source: _PathLike | Sequence[_PathLike],
        *,
        fps: float | None = None,
        threads: int | None = None,
        shortcut: Mapping[str, NDArray[Any]] | None = None,
        readings: Sequence[Reading] | None = None,
    ):
        paths = [source] if isinstance(source, str | os.PathLike) else source
        threads = threads or min(core_count(), _MOST_THREADS)
        self.parts = [
            FrameFolder(path, frame_rate=fps, threads=threads)
            if fps and path.is_dir()
            else VideoFile(
                path,
                threads=threads,
                index=_index_in(shortcut or {}, part=number),
                reading=readings[number] if readings else None,
            )
            for number, path in enumerate(map(Path, paths))
        ]
        first, last = self.parts[0], self.parts[-1]
        self.path, self.start_offset_s = first.path, first.start_offset_s
        self.part_durations_s = [*map(_time_to_next, pairwise(self.parts)), last.duration_s]
        # Where the recorder's clock runs on, so does the sound, with no wait for a picture.
        self.leads_s = [first.reading.lead_s] + [
            0.0 if not readings and _clock_runs_on(before, part) else part.reading.lead_s
            for before, part in pairwise(self.parts)
        ]
        self._starts_s = starts_of(self.part_durations_s, self.leads_s)
        self.duration_s = round(self._starts_s[-1] + last.duration_s, 6)
        longest = max(self.parts, key=lambda part: part.duration_s)
        self.frame_rate, self.codec = longest.frame_rate, longest.codec
        self._is_settled = bool(readings) or all(part.reading.as_stored for part in self.parts)
        self._shapes_seen: list[set[float]] = [set() for _ in self.parts]
        # Pictures are known by their place among all those of the recording.
        self._times_s = np.concatenate([start_s + p.times_s for start_s, p in self.timed_parts()])
        self._is_keyframe = np.concatenate([part.is_keyframe for part in self.parts])
        self._firsts = np.cumsum([0, *(len(part.times_s) for part in self.parts)])

    @property
    def width(self) -> int:
        """As displayed: upright, in square pixels."""
        return self._size[0]

    @property
    def height(self) -> int:
        return self._size[1]

    @property
    def readings(self) -> list[Reading]:
        """How each part is read. The shapes of its pictures are complete after sampling."""
        return [
            replace(reading, lead_s=lead_s).having_seen(shapes)
            for reading, lead_s, shapes in zip(
                self._readings, self.leads_s, self._shapes_seen, strict=True
            )
        ]

    @property
    def damage(self) -> list[str]:
        """One-line reports of what was found wrong so far; complete after sampling."""
        return [reworded(one, f"{part.path}: {one}") for part in self.parts for one in part.damage]

    @property
    def notes(self) -> list[str]:
        """What was assumed about folders of frames, where their owner might assume otherwise."""
        folders = [part for part in self.parts if isinstance(part, FrameFolder)]
        return [f"{folder.path}: {note}" for folder in folders for note in folder.notes]

    @property
    def picture_area(self) -> PictureArea:
        """The part of the picture inside any black surround: one for the whole recording."""
        return self._survey[0]

    @property
    def shortcut(self) -> dict[str, NDArray[Any]]:
        """The packet indexes that were slow to make; empty if opening is quick anyway."""
        return {
            f"{number}.{name}": array
            for number, part in enumerate(self.parts)
            if isinstance(part, VideoFile) and part.index.was_slow_to_make
            for name, array in part.index.to_arrays().items()
        }

    def timed_parts(self) -> Iterator[tuple[float, Part]]:
        """Each part, after the time of its first picture."""
        return zip(self._starts_s, self.parts, strict=True)

    def sample_times(
        self, rate_hz: float, *, start_s: float = 0, end_s: float | None = None
    ) -> list[float]:
        """The times that `sample` will give, unless damage has destroyed some."""
        return list(self._times_s[self._plan(rate_hz, start_s, end_s)].tolist())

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
        if frames := list(self._frames(np.array([self._showing_at(time_s)]))):
            return frames[0]
        raise InputError(f"{self.path}: the picture at {format_time(time_s)} is damaged")

    def pictures(
        self, start_s: float = 0, end_s: float | None = None, *, most_pixels: float = math.inf
    ) -> Generator[tuple[float, av.VideoFrame], None, None]:
        """Every picture on screen during a stretch, with its time, whole and as a player shows it.

        The first may date from before `start_s` or, while only sound has begun, from after
        `end_s`. Size and pixel format vary, and need be no finer than `most_pixels`.
        """
        self._check_within(start_s, end_s)
        first = self._showing_at(start_s)
        stop = max(int(self._times_s.searchsorted(end_s or np.inf)), first + 1)
        for number, part, places in self._by_part(np.arange(first, stop)):
            reading, part_start_s = self._readings[number], self._starts_s[number]
            with closing(part.pictures(places, reading, most_pixels=most_pixels)) as pictures:
                yield from ((part_start_s + time_s, image) for time_s, image in pictures)

    def pauses(self, start_s: float, end_s: float) -> list[tuple[float, float]]:
        """Where, within a stretch, one picture stays on screen for over `LONGEST_PAUSE_S`."""
        edges_s = np.append(self._times_s, self.duration_s).clip(start_s, end_s)
        long = np.flatnonzero(np.diff(edges_s) > LONGEST_PAUSE_S)
        return [(float(edges_s[at]), float(edges_s[at + 1])) for at in long]

    def _check_within(self, time_s: float, end_s: float | None = None) -> None:
        if end_s is not None and not end_s > time_s:
            raise UsageError(f"the end, {end_s:g} s, must come after the start, {time_s:g} s")
        if not 0 <= time_s <= self.duration_s:
            raise UsageError(
                f"{time_s:g} s is outside {self.path}, which runs from 0 to {self.duration_s:g} s"
            )

    def _showing_at(self, time_s: float) -> int:
        slack_s = 1e-4  # a frame's own time may come back rounded
        return max(int(self._times_s.searchsorted(time_s + slack_s, side="right")) - 1, 0)

    def _plan(self, rate_hz: float, start_s: float, end_s: float | None) -> Numbers:
        self._check_within(start_s, end_s)
        wanted = plan_samples(
            self._times_s, self._is_keyframe, rate_hz=rate_hz, duration_s=self.duration_s
        )
        times_s = self._times_s[wanted]
        wanted = wanted[(times_s >= start_s) & (times_s < (end_s or np.inf))]
        return wanted if len(wanted) else np.array([self._showing_at(start_s)])

    def _by_part(self, places: Numbers) -> Iterator[tuple[int, Part, Numbers]]:
        """Each part that holds some of these pictures: its number, itself, and its own places."""
        shares = np.split(places, places.searchsorted(self._firsts[1:-1]))
        for number, part in enumerate(self.parts):
            if len(shares[number]):
                yield number, part, shares[number] - self._firsts[number]

    def _frames(self, wanted: Numbers) -> Generator[Frame, None, None]:
        area, surveyed = self._survey
        is_ready = np.isin(self._times_s[wanted], list(surveyed))
        ready = [surveyed[time_s] for time_s in self._times_s[wanted[is_ready]].tolist()]

        def rendered() -> Generator[Frame, None, None]:
            for number, part, places in self._by_part(wanted[~is_ready]):
                yield from part.make(places, partial(self._framer, area, number))

        last_s = -np.inf
        with closing(rendered()) as decoded:
            for frame in heapq.merge(ready, decoded, key=lambda frame: frame.time_s):
                if frame.time_s > last_s:  # a stand-in may repeat the frame before
                    last_s = frame.time_s
                    yield frame

    def _framer(self, area: PictureArea, number: int) -> Maker[Frame]:
        """Renders one part's pictures, and notes their shapes."""
        reading, start_s = self._readings[number], self._starts_s[number]
        renderer = Renderer(area, reading)

        def frame(time_s: float, image: av.VideoFrame) -> Frame:
            width, height = shown_size(image, reading)
            self._shapes_seen[number].add(width / height)
            return renderer.frame(start_s + time_s, image)

        return frame

    @cached_property
    def _size(self) -> tuple[int, int]:
        readings = zip(self._readings, self.parts, strict=True)
        return max(reading.size or (part.width, part.height) for reading, part in readings)

    @cached_property
    def _readings(self) -> list[Reading]:
        if self._is_settled:
            return [part.reading for part in self.parts]
        return settled_readings(self.parts, [(n, image) for n, _, image in self._surveyed])

    @cached_property
    def _surveyed(self) -> list[_Surveyed]:
        """A few pictures from all over the recording."""
        # Keyframes are cheap, but a short clip's only one may belong to a black opening.
        whole = [survey_renderer(part.reading) for part in self.parts]
        for choice in (np.flatnonzero(self._is_keyframe), np.arange(len(self._times_s))):
            pictures = [
                (number, time_s, image)
                for number, part, places in self._by_part(spread(choice, SURVEYED_PICTURES))
                for time_s, image in part.make(places, lambda: lambda *timed: timed)
            ]
            if any(is_lit(whole[number].pixels(image)) for number, _, image in pictures):
                break
        return pictures

    @cached_property
    def _survey(self) -> tuple[PictureArea, dict[float, Frame]]:
        """The picture area, and frames of the pictures it was found on, to spare decoding twice."""
        whole = list(map(survey_renderer, self._readings))
        pictures = self._surveyed
        del self._surveyed  # they are large
        area = find_area([whole[number].pixels(image) for number, _, image in pictures])
        framers = [self._framer(area, number) for number in range(len(self.parts))]
        frames = (framers[number](time_s, image) for number, time_s, image in pictures)
        return area, {frame.time_s: frame for frame in frames}


def _clock_runs_on(part: Part, following: Part) -> bool:
    lost_s = following.start_offset_s - part.start_offset_s - part.duration_s
    return -0.5 < lost_s < _LONGEST_JOIN_S


def _time_to_next(pair: tuple[Part, Part]) -> float:
    part, following = pair
    shapes = part.width / part.height, following.width / following.height
    if abs(shapes[0] / shapes[1] - 1) > SHAPE_TOLERANCE:  # one picture area must mask them all
        raise InputError(
            f"{following.path} ({following.width}x{following.height}) has another shape than "
            f"{part.path.name} ({part.width}x{part.height}), so they cannot be one recording"
        )
    # Where the recorder's clock runs on, it also counts the pictures that the cut destroyed.
    by_clock_s = round(following.start_offset_s - part.start_offset_s, 6)
    return by_clock_s if 0 < by_clock_s - part.duration_s < _LONGEST_JOIN_S else part.duration_s


def _index_in(shortcut: Mapping[str, NDArray[Any]], *, part: int) -> PacketIndex | None:
    prefix = f"{part}."
    arrays = {k.removeprefix(prefix): v for k, v in shortcut.items() if k.startswith(prefix)}
    return PacketIndex.from_arrays(arrays) if arrays else None
