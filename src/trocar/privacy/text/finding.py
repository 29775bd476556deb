"""Text finding: a survey of a recording, a close look at a stretch, and a reading of one frame."""

import io
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import lru_cache
from itertools import cycle

from PIL import Image

from trocar.privacy.boxes import Box, Edges, joined
from trocar.privacy.text.lines import find_lines
from trocar.privacy.text.tracking import REACH_S, is_small, track_lines, with_margin
from trocar.video import Recording
from trocar.video.full_frames import FullFrame, frames_across, frames_through, holds_a_tick

_SURVEY_STEP_S, _FEWEST_SURVEYED = 6.0, 5
# One picture in four is read whole. Large, faint letters are found only when shrunk.
_SURVEY_ZOOMS = (1, None, None, None, 0.5, None, None, None)
_LONGEST_UNSEEN_S = 120.0
_STEADY = 3  # sightings
_CLOSE_STEP_S = 0.25
_FRAME_SCALE, _GLANCE_SCALE = 1.3, 0.75


def survey(recording: Recording, *, reached: Callable[[float], None]) -> list[Box] | None:
    """Boxes for the text that stays, from a picture every few seconds. `reached` is told the time.

    Text that is seen again and again is hidden in between too, also where a white swab behind it
    keeps it from being found. None if no picture could be decoded.
    """
    times_s = []

    def frames() -> Iterator[tuple[FullFrame, float | None]]:
        across = frames_across(recording, apart_s=_SURVEY_STEP_S, fewest=_FEWEST_SURVEYED)
        for frame, zoom in zip(across, cycle(_SURVEY_ZOOMS)):
            reached(frame.start_s)
            times_s.append(frame.start_s)
            yield frame, zoom

    sightings = list(track_lines(frames()))
    steady = []
    # By place alone, since a clock looks different each time.
    for run in joined((replace(one, appearance=0) for one in sightings), gap_s=_LONGEST_UNSEEN_S):
        own = [one for one in sightings if run.holds(one)]
        if len({one.end_s for one in own}) >= _STEADY:
            start_s, end_s = run.start_s - _SURVEY_STEP_S, run.end_s + _SURVEY_STEP_S
            steady.append(replace(run, start_s=start_s, end_s=end_s, appearance=own[0].appearance))
    return _within(recording, [*sightings, *steady]) if times_s else None


def look_closely(recording: Recording, first: int, stop: int) -> list[Box]:
    """Boxes for all text in the whole seconds from `first` up to `stop`.

    The picture at each second is read whole, and four a second are searched for still strokes.
    """
    start_s = max(first - _CLOSE_STEP_S, 0)
    with closing(frames_through(recording, start_s, stop, step_s=_CLOSE_STEP_S)) as frames:
        sightings = track_lines(
            (frame, 1 if _is_due(frame, recording.duration_s) else None) for frame in frames
        )
        return _within(recording, list(sightings))


@lru_cache(maxsize=1024)
def in_frame(jpeg: bytes, *, aspect: float, is_glance: bool = False) -> tuple[Edges, ...]:
    """The text in a stored frame, which is a picture of the shape `aspect` squeezed to a square.

    A glance is cheaper, and finds only large, sure lines.
    """
    square = Image.open(io.BytesIO(jpeg))
    stretch = min(max(aspect, 1 / aspect), 2.5)
    width, height = square.size
    size = (round(width * stretch), height) if aspect >= 1 else (width, round(height * stretch))
    image = square.resize(size, Image.Resampling.BICUBIC)
    lines = find_lines(image, scale=_GLANCE_SCALE if is_glance else _FRAME_SCALE)
    return tuple(
        with_margin(line.rectangle, width=image.width, height=image.height)
        for line in lines
        if line.is_sure or (is_small(line, image) and not is_glance)
    )


def _is_due(frame: FullFrame, duration_s: float) -> bool:
    """The last picture is too, since text may come after the last whole second."""
    return holds_a_tick(frame.start_s, frame.end_s, step_s=1) or frame.end_s >= duration_s


def _within(recording: Recording, boxes: list[Box]) -> list[Box]:
    end_s = recording.duration_s
    inside = (replace(b, start_s=max(b.start_s, 0.0), end_s=min(b.end_s, end_s)) for b in boxes)
    return joined(inside, gap_s=REACH_S)
