"""Pictures of a recording at nearly full size, framed exactly as a cut would frame them."""

import math
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property

import av
import numpy as np
from PIL import Image

from trocar.video.area import PictureArea
from trocar.video.canvas import Canvas, Placement, Planes
from trocar.video.plan import spread
from trocar.video.recording import Recording

_MOST_PIXELS = 1920 * 1080
_ROUNDING_S = 1e-3


@dataclass(frozen=True)
class FullFrame:
    """A whole picture, which is on screen from `start_s` to `end_s`."""

    start_s: float
    end_s: float
    canvas: Canvas
    planes: Planes

    @cached_property
    def image(self) -> Image.Image:
        return Image.fromarray(self.canvas.pixels(self.planes, width=self.canvas.width))


def frames_through(
    recording: Recording, start_s: float, end_s: float, *, step_s: float
) -> Generator[FullFrame, None, None]:
    """Each picture that is on screen at a multiple of `step_s` in a stretch, once."""
    framer, end_s = _Framer(recording), min(end_s, recording.duration_s)
    held: tuple[float, av.VideoFrame] | None = None
    with closing(recording.pictures(start_s, end_s, most_pixels=_MOST_PIXELS)) as pictures:
        for time_s, picture in pictures:
            if held and holds_a_tick(held[0], time_s, step_s=step_s):
                yield framer.frame(held[0], time_s, held[1])
            held = time_s, picture
    if held and held[0] < end_s:
        yield framer.frame(held[0], end_s, held[1])


def frames_across(
    recording: Recording, *, apart_s: float, fewest: int
) -> Generator[FullFrame, None, None]:
    """Keyframes, since they decode alone; or `fewest` other pictures, if keyframes are too rare."""
    parts = list(recording.timed_parts())
    times_s = np.concatenate([start_s + part.times_s for start_s, part in parts])
    keyframes_s = times_s[np.concatenate([part.is_keyframe for _, part in parts])]
    chosen_s = keyframes_s[np.unique(keyframes_s // apart_s, return_index=True)[1]]
    if len(chosen_s) < fewest:
        chosen_s = times_s[spread(np.arange(len(times_s)), fewest)]
    framer, period_s = _Framer(recording), 1 / recording.frame_rate
    for wanted_s in chosen_s.tolist():
        pictures = recording.pictures(wanted_s, wanted_s + _ROUNDING_S, most_pixels=_MOST_PIXELS)
        for time_s, picture in list(pictures)[:1]:
            yield framer.frame(time_s, time_s + period_s, picture)


def holds_a_tick(start_s: float, end_s: float, *, step_s: float) -> bool:
    """Whether a multiple of `step_s` lies from `start_s` up to `end_s`."""
    return math.ceil((start_s - _ROUNDING_S) / step_s) * step_s < end_s - _ROUNDING_S


class _Framer:
    def __init__(self, recording: Recording) -> None:
        width, height = recording.width, recording.height
        self._canvas = Canvas.fitting(width, height, most_pixels=_MOST_PIXELS)
        self._placement = Placement(self._canvas, width=width, height=height, area=PictureArea())

    def frame(self, start_s: float, end_s: float, picture: av.VideoFrame) -> FullFrame:
        return FullFrame(start_s, end_s, self._canvas, self._placement.place(picture))
