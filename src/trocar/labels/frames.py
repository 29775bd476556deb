"""Frame numbers and timecodes as seconds, and the rate at which they were counted."""

import re
from typing import NamedTuple

from trocar.errors import UsageError

TIMECODE = re.compile(r"(\d{1,2})[:;]([0-5]\d)[:;]([0-5]\d)([:;])(\d{2,3})")
_NTSC = 1000 / 1001


class Extent(NamedTuple):
    """What a reader may know of the recording that labels are for."""

    duration_s: float
    frame_rate: float | None = None


def slack_s(duration_s: float) -> float:
    """How far past a recording's end a label may run."""
    return max(1.5, duration_s / 100)


def filling_rate(frames: float, recording: Extent | None, *, step: float = 1) -> float | None:
    """The recording's own rate, or 1 fps, if so many frames at that rate just fill it."""
    if recording is None:
        return None
    for rate in filter(None, (recording.frame_rate, 1.0)):
        row_s = min(step / rate, recording.duration_s / 20)
        if abs(frames / rate - recording.duration_s) <= slack_s(recording.duration_s) + row_s:
            return rate
    return None


def timecode_s(timecode: re.Match[str], fps: float) -> float:
    """SMPTE `hh:mm:ss:ff`. A semicolon before the frames marks a drop-frame count."""
    hours, minutes, seconds, frame = (int(timecode[part]) for part in (1, 2, 3, 5))
    minutes, nominal = minutes + 60 * hours, round(fps)
    if frame >= nominal:
        raise UsageError(f"a second at {fps:.4g} fps has no frame {frame}", code="needs_fps")
    count = (minutes * 60 + seconds) * nominal + frame
    if timecode[4] == ";" and nominal % 30 == 0:
        count -= nominal // 15 * (minutes - minutes // 10)
        fps = nominal * _NTSC
    elif abs(fps / nominal / _NTSC - 1) > 2e-4:  # only NTSC's timecode runs slower than a clock
        fps = nominal
    return round(count / fps, 6)
