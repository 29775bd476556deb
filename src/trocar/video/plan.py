"""Which pictures to take, chosen so that as few as possible have to be decoded."""

import numpy as np
from numpy.typing import NDArray

from trocar.errors import UsageError
from trocar.video.index import PacketIndex
from trocar.video.packets import Numbers

MAX_RATE_HZ = 1000


def check_rate(rate_hz: float) -> None:
    if not 0 < rate_hz <= MAX_RATE_HZ:
        raise UsageError(f"cannot sample at {rate_hz} Hz; give a rate above 0, up to {MAX_RATE_HZ}")


def plan_samples(
    times_s: NDArray[np.float64],
    is_keyframe: NDArray[np.bool_],
    *,
    rate_hz: float,
    duration_s: float,
) -> Numbers:
    """The places of at most one picture a tick.

    Each picture belongs to its nearest tick, so none is taken twice. A tick takes a keyframe
    if it has one, since that decodes alone, and otherwise its nearest picture.
    """
    check_rate(rate_hz)
    # Rounded, so that ties fall the same way however the recording is cut into parts.
    in_ticks = np.round(times_s * rate_hz, 4)
    ticks = np.floor(in_ticks + 0.5)
    best_first = np.lexsort((np.round(np.abs(in_ticks - ticks), 4), ~is_keyframe, ticks))
    taken, firsts = np.unique(ticks[best_first], return_index=True)
    within = (taken < duration_s * rate_hz - 1e-3) | (taken == 0)
    return np.asarray(best_first[firsts[within]])


def split_into_runs(index: PacketIndex, wanted: Numbers) -> list[Numbers]:
    """Stretches of `wanted` that are each decoded in one go, from one keyframe."""
    entries = index.entries(wanted)
    if index.counts_pictures:  # such a run decodes one group too many, so make runs long
        entries = np.searchsorted(index.keyframes, entries) // 16
    return np.split(wanted, np.flatnonzero(np.diff(entries)) + 1) if len(wanted) else []


def spread(numbers: Numbers, count: int) -> Numbers:
    """At most `count` of `numbers`, from the middles of equal stretches."""
    if len(numbers) <= count:
        return numbers
    return numbers[(2 * np.arange(count) + 1) * len(numbers) // (2 * count)]
