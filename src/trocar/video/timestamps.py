"""Making a steady clock of the timestamps that files really have."""

import numpy as np
from numpy.typing import NDArray

from trocar.video.packets import MISSING, Numbers

Ticks = NDArray[np.float64]
"""Times in the stream's own unit."""

# These formats record the order of decoding only.
WITHOUT_DISPLAY_TIMES = frozenset({"avi", "asf", "h264", "hevc"})
# In these, a recorder's clock may start again in the middle of a file.
WITH_CLOCK_RESETS = frozenset({"mpeg", "mpegts"})
LONGEST_PAUSE_S = 600


def fill_in(stamps: Numbers, *, step: float) -> Ticks:
    """Timestamps with the missing ones placed between their neighbours, or `step` apart."""
    numbers = np.arange(len(stamps), dtype=np.float64)
    known = np.flatnonzero(stamps != MISSING)
    if not len(known):
        return numbers * step
    beyond = numbers - numbers.clip(known[0], known[-1])
    return np.asarray(np.interp(numbers, known, stamps[known]) + beyond * step)


def find_strays(ticks: Ticks, *, tolerance: float) -> NDArray[np.bool_]:
    """Lone timestamps far outside those around them, as damaged bytes make them."""
    strays, reach = np.zeros(len(ticks), bool), 16  # pictures are reordered no further
    if len(ticks) > 2 * reach:
        windows = np.lib.stride_tricks.sliding_window_view(ticks, reach)
        lows, highs, here = windows.min(axis=1), windows.max(axis=1), ticks[reach:-reach]
        before, after = slice(-reach - 1), slice(reach + 1, None)
        nearest = here.clip(
            np.minimum(lows[before], lows[after]), np.maximum(highs[before], highs[after])
        )
        strays[reach:-reach] = np.abs(here - nearest) > tolerance
    return strays


def join_clock_resets(decoding_ticks: Ticks, *, step: float, ticks_a_second: float) -> Ticks:
    """What to add to each timestamp so that time runs on where the recorder's clock jumped."""
    jumps = np.diff(decoding_ticks, prepend=decoding_ticks[0])
    is_reset = (jumps < -ticks_a_second / 2) | (jumps > LONGEST_PAUSE_S * ticks_a_second)
    return np.cumsum(np.where(is_reset, step - jumps, 0))
