"""Excerpts of recordings, picture by picture, with what may not be seen blacked out."""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol

import av

from trocar.clock import format_time
from trocar.errors import InputError
from trocar.video.area import Mask, PictureArea
from trocar.video.canvas import Canvas, Placement, Planes
from trocar.video.frame import Pixels
from trocar.video.recording import Recording

SLACK_S = 5e-4  # a picture's own time may come back rounded to a millisecond


class Outline(Protocol):
    def mask(self, width: int, height: int) -> Mask: ...


class Rectangle(Protocol):
    @property
    def edges(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom, in fractions of the whole picture."""


class Censor(Protocol):
    """A judge of what to hide. It sees every picture, and is asked about each `margin_s` later."""

    margin_s: float

    def view_at(self, time_s: float, /) -> Outline:
        """What may be seen of the picture area: the same object for as long as that is the same."""

    @property
    def boxes_during(self) -> Callable[[float, float], Sequence[Rectangle]]:
        """What is black in a picture that is on screen from a start to an end."""

    def see(self, square: Callable[[int], Pixels], start_s: float, end_s: float) -> None:
        """`square` gives the picture area, squeezed to a square of the size asked for."""

    def hides(self, start_s: float, end_s: float) -> bool: ...


class Shot(NamedTuple):
    """A picture, and when it is on screen in its recording."""

    start_s: float
    end_s: float
    planes: Planes
    is_hidden: bool = False


@dataclass(frozen=True, kw_only=True)
class Excerpt:
    recording: Recording
    area: PictureArea
    start_s: float
    end_s: float
    censor: Censor | None

    def shots(self, canvas: Canvas) -> Generator[Shot, None, None]:
        """Every picture that is on screen during the cut. The first and last may reach past it."""
        black, shot = canvas.black(), None
        if self.start_s < (lead_s := self.recording.leads_s[0]) - SLACK_S:
            yield Shot(0.0, lead_s, black)  # only sound has begun
            if self.end_s <= lead_s + SLACK_S:
                return
        for shot in self._judged(canvas):
            yield shot._replace(planes=black) if shot.is_hidden else shot
        if shot is None:
            raise InputError(f"the pictures at {format_time(self.start_s)} are damaged")

    def _judged(self, canvas: Canvas) -> Iterator[Shot]:
        recording, censor = self.recording, self.censor
        placement = Placement(
            canvas, width=recording.width, height=recording.height, area=self.area
        )
        if censor is None:
            for start_s, end_s, picture in self._pictures(canvas, margin_s=0):
                if self._holds(start_s, end_s):
                    yield Shot(start_s, end_s, placement.place(picture))
            return

        view: Outline | None = None
        waiting: deque[Shot] = deque()

        def release(until_s: float) -> Iterator[Shot]:
            while waiting and waiting[0].end_s <= until_s:
                shot = waiting.popleft()
                if censor.hides(shot.start_s, shot.end_s):
                    yield shot._replace(is_hidden=True)
                    continue
                for box in censor.boxes_during(shot.start_s, shot.end_s):
                    placement.blacken(shot.planes, box.edges)
                yield shot

        for start_s, end_s, picture in self._pictures(canvas, margin_s=censor.margin_s):
            if view is not (view := censor.view_at(start_s)):
                placement.keep_only(view.mask(*placement.area_size))
            planes = placement.place(picture)
            censor.see(partial(placement.glimpse, planes), start_s, end_s)
            if self._holds(start_s, end_s):
                waiting.append(Shot(start_s, end_s, planes))
            yield from release(end_s - censor.margin_s)
        yield from release(float("inf"))

    def _holds(self, start_s: float, end_s: float) -> bool:
        slack_s = min(SLACK_S, (self.end_s - self.start_s) / 4)
        return start_s < self.end_s - slack_s and end_s > self.start_s + slack_s

    def _pictures(
        self, canvas: Canvas, *, margin_s: float
    ) -> Iterator[tuple[float, float, av.VideoFrame]]:
        """Each lasts until the next, and so stands in for any that damage has destroyed."""
        recording = self.recording
        first_s = max(self.start_s - margin_s, 0.0)
        # One picture more tells when the last one ends.
        reach_s = margin_s + 2 / recording.frame_rate
        last_s = min(self.end_s + reach_s, recording.duration_s)
        held: tuple[float, av.VideoFrame] | None = None
        most_pixels = canvas.width * canvas.height
        with closing(recording.pictures(first_s, last_s, most_pixels=most_pixels)) as pictures:
            for time_s, picture in pictures:
                if held and time_s > held[0]:
                    yield held[0], time_s, held[1]
                    if time_s >= self.end_s + margin_s:
                        return
                held = time_s, picture
        if held:
            yield held[0], last_s, held[1]
