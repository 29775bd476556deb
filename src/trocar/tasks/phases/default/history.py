"""Context features: a fixed-size summary of the frames before each frame.

Run in reverse, it summarises the frames after. Windows are in seconds, so frames may be uneven, or
slower than in training.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from trocar.training.arrays import Floats, Integers, Times

_NEVER_WINDOWS = 64  # times since an event are capped at this many of the longest window


class History:
    """Moving averages of appearance and tools, and each tool's total, first and last time seen."""

    def __init__(self, *, windows_s: Sequence[float], appearance: int, tools: int) -> None:
        self._windows_s = windows_s
        self._appearance = appearance
        self._times_s: Times = np.empty(0)
        # Running totals: a row for the moment before the earliest frame kept, then a row a frame.
        self._sums = np.zeros((1, appearance + tools))
        self._in_view_s = np.zeros((1, tools))
        self._seen_at_s = np.full((1, tools), -np.inf)
        self._first_seen_s = np.full((1, tools), np.inf)
        self._began_s: float | None = None
        self._first_new = 0

    def add(self, times_s: Times, appearance: Floats, tools: Floats) -> None:
        """Add the next frames and their tool probabilities, dropping those past all windows."""
        if self._began_s is None:
            self._began_s = float(times_s[0])
        before_s = self._times_s[-1] if len(self._times_s) else self._began_s
        steps_s = np.minimum(np.diff(times_s, prepend=before_s), self._windows_s[-1])
        in_view = tools > 0.5
        old = self._times_s.searchsorted(times_s[0] - self._windows_s[-1])
        self._times_s = np.concatenate([self._times_s[old:], times_s])

        def carry(kept: Times, new: NDArray[np.generic], running: np.ufunc) -> Times:
            return np.concatenate([kept[old:-1], running.accumulate(np.vstack([kept[-1], new]))])

        self._sums = carry(self._sums, np.hstack([appearance, tools]), np.add)
        self._in_view_s = carry(self._in_view_s, in_view * steps_s[:, None], np.add)
        seen_at_s = np.where(in_view, times_s[:, None], -np.inf)
        self._seen_at_s = carry(self._seen_at_s, seen_at_s, np.maximum)
        first_seen_s = np.where(in_view, times_s[:, None], np.inf)
        self._first_seen_s = carry(self._first_seen_s, first_seen_s, np.minimum)
        self._first_new = len(self._times_s) - len(times_s)

    def describe(self, frames: Integers) -> tuple[Floats, Floats]:
        """For some frames of the last `add`: mean appearance by window, and the other features."""
        stops = self._first_new + frames + 1
        now_s = self._times_s[stops - 1, None]
        firsts = self._times_s.searchsorted(now_s - np.array(self._windows_s))
        counts = (stops[:, None] - firsts)[..., None]
        means = ((self._sums[stops, None] - self._sums[firsts]) / counts).astype(np.float32)
        unit_s, never_s = self._windows_s[0], _NEVER_WINDOWS * self._windows_s[-1]
        durations_s = [
            self._in_view_s[stops],
            now_s - self._seen_at_s[stops],
            now_s - self._first_seen_s[stops],
            now_s - (self._began_s or 0.0),
        ]
        tools = np.sqrt(means[..., self._appearance :].clip(0)).reshape(len(frames), -1)
        lengths = np.log1p(3 * np.hstack(durations_s).clip(0, never_s) / unit_s)
        return means[..., : self._appearance], np.hstack([tools, lengths], dtype=np.float32)
