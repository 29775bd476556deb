"""A folder of numbered stills, read as video."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing, nullcontext
from pathlib import Path

import av
import numpy as np

from trocar.clock import format_time
from trocar.errors import InputError
from trocar.video.ahead import work_ahead
from trocar.video.index import MAX_HOURS
from trocar.video.numbering import frames_in
from trocar.video.packets import Numbers
from trocar.video.part import Made, Maker
from trocar.video.reading import AS_STORED, Reading
from trocar.video.rendering import as_shown
from trocar.video.stills import read_picture

_AHEAD_A_THREAD = 4


class FrameFolder:
    """Numbers give the times, so a missing frame leaves a gap and moves no other.

    Where they rise in steps, as 0, 25, 50, the usual step is one period of `frame_rate`.
    """

    start_offset_s = 0.0
    reading = AS_STORED

    def __init__(self, path: Path, *, frame_rate: float, threads: int):
        self.path, self.frame_rate, self._threads = path, frame_rate, threads
        try:
            frames = frames_in(path)
        except OSError as error:
            raise InputError(f"{path}: cannot be read: {error.strerror}") from error
        if len(frames) < 2:
            raise InputError(f"{path}: holds no numbered frames")
        self._names, numbers = list(frames.values()), np.array(list(frames))
        steps, counts = np.unique(np.diff(numbers), return_counts=True)
        self._first_number, self._step = int(numbers[0]), int(steps[counts.argmax()])
        self.times_s = (numbers - numbers[0]) / self._step / frame_rate
        self.is_keyframe = np.ones(len(numbers), bool)
        self.duration_s = round(float(self.times_s[-1]) + 1 / frame_rate, 6)
        if self.duration_s > MAX_HOURS * 3600:
            raise InputError(
                f"{path}: at {frame_rate:g} a second its frames span "
                f"{self.duration_s / 3600:.0f} hours; the limit is {MAX_HOURS}"
            )
        self.codec = Path(self._names[0]).suffix[1:].lower()
        self._unreadable: set[int] = set()
        first = next(filter(None, map(self._read, range(len(numbers)))), None)
        if first is None:
            raise InputError(f"{path}: none of its frames can be read")
        self.width, self.height = first.width, first.height

    @property
    def damage(self) -> list[str]:
        reports = []
        periods = np.diff(self.times_s) * self.frame_rate
        if len(gaps := np.flatnonzero(periods > 1.5)):
            reports.append(
                f"its numbering lacks {round((periods[gaps] - 1).sum()):,} frames, the first "
                f"after {self._names[gaps[0]]} at {format_time(self.times_s[gaps[0]])}"
            )
        if unreadable := sorted(self._unreadable.copy()):
            more = f" and {len(unreadable) - 1:,} more" if unreadable[1:] else ""
            reports.append(f"{self._names[unreadable[0]]}{more} cannot be read")
        return reports

    @property
    def notes(self) -> list[str]:
        notes = []
        if self._step > 1:
            notes.append(
                f"its frames are numbered in steps of {self._step}, and taken to lie "
                f"{1 / self.frame_rate:g} s apart, so it lasts {format_time(self.duration_s)}"
            )
        if self._first_number > self._step:
            notes.append(f"time counts from its first frame, {self._names[0]}")
        return notes

    def make(
        self, places: Numbers, new_maker: Callable[[], Maker[Made]]
    ) -> Generator[Made, None, None]:
        def work(maker: Maker[Made], place: int) -> Iterator[Made]:
            if picture := self._read(place):
                yield maker(float(self.times_s[place]), picture)

        return work_ahead(
            places.tolist(),
            open_tool=lambda: nullcontext(new_maker()),
            work=work,
            workers=self._threads,
            limit=_AHEAD_A_THREAD * self._threads,
        )

    def pictures(
        self, places: Numbers, reading: Reading, *, most_pixels: float
    ) -> Generator[tuple[float, av.VideoFrame], None, None]:
        with closing(self.make(places, lambda: lambda time_s, image: (time_s, image))) as timed:
            yield from as_shown(timed, reading, most_pixels=most_pixels)

    def _read(self, place: int) -> av.VideoFrame | None:
        try:
            return read_picture(self.path / self._names[place])
        except InputError:
            self._unreadable.add(place)
            return None
