"""Times as people type and read them."""

import math
import re

from trocar.errors import UsageError

_LONGEST_CLOCK_S = 1e9
_CLOCK = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d+(?:[.,]\d*)?|[.,]\d+)")


def parse_time(time: str | float) -> float:
    """Seconds from a number or from `[h:]mm:ss`, with an optional fraction."""
    if not isinstance(time, str):
        if math.isfinite(time) and time >= 0:
            return float(time)
    elif match := _CLOCK.fullmatch(time.strip()):
        hours, minutes, seconds = (
            float((part or "0").replace(",", ".")) for part in match.groups()
        )
        if (not match[2] or seconds < 60) and (not match[1] or minutes < 60):
            total_s = hours * 3600 + minutes * 60 + seconds
            # The sum may miss the float that the same time in seconds would be.
            return parse_time(round(total_s, 9) if match[2] else total_s)
    raise UsageError(f"{time!r} is not a time; give seconds (90.5) or [h:]mm:ss (1:30.5)")


def format_time(seconds: float, *, decimals: int = 0) -> str:
    """`m:ss`, or `h:mm:ss` from an hour on. Halves round up, as they do on the page."""
    if not abs(seconds) < _LONGEST_CLOCK_S:  # as in a message that repeats a wrong time
        return f"{seconds:g} s"
    whole, fraction = divmod(math.floor(seconds * 10**decimals + 0.5), 10**decimals)
    minutes, second = divmod(whole, 60)
    hour, minute = divmod(minutes, 60)
    clock = f"{hour}:{minute:02}:{second:02}" if hour else f"{minute}:{second:02}"
    return f"{clock}.{fraction:0{decimals}}" if decimals else clock
