"""Telling the user when a library keeps too few frames for its labels."""

from collections.abc import Sequence
from statistics import median

import numpy as np

from trocar.training.operation import Operation

_FEWEST_FRAMES = 8  # in a typical span, below which its course is lost
_WANTED_FRAMES = 16
_RATES_HZ = (1, 2, 5, 10, 25)


def typical_span_s(operations: Sequence[Operation]) -> float:
    return median(span.duration_s for operation in operations for span in operation.phases)


def frame_gap_s(operations: Sequence[Operation], rate_hz: float) -> float:
    """The usual time between frames: the library's period, or more where the video is slower."""
    gaps_s = np.concatenate([np.diff(operation.times_s) for operation in operations])
    periods = round(float(np.median(gaps_s)) * rate_hz) if len(gaps_s) else 1
    return max(periods, 1) / rate_hz


def rate_notes(labelled: Sequence[Operation], rate_hz: float) -> list[str]:
    span_s = typical_span_s(labelled)
    better_hz = next((hz for hz in _RATES_HZ if hz * span_s >= _WANTED_FRAMES), _RATES_HZ[-1])
    video_is_slower = frame_gap_s(labelled, rate_hz) > 1 / rate_hz
    if span_s * rate_hz >= _FEWEST_FRAMES or better_hz <= rate_hz or video_is_slower:
        return []
    return [
        f"A typical labelled span lasts {span_s:.3g} s, which is too short for the library's rate "
        f"of {rate_hz:g} Hz. Run `trocar resample --rate {better_hz}`, which keeps the labels, "
        "and train again."
    ]
