"""Tone mapping: HDR pictures in the colours of ordinary video."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from trocar.video.frame import Pixels

PQ, HLG = 16, 18
HDR_TRANSFERS = (PQ, HLG)
_WHITE_NITS = 203  # the reference white of ITU-R BT.2408
_KNEE = 0.8  # of white; brighter light is compressed rather than clipped
_STEPS, _BRIGHTEST = 1 << 16, 8  # of the table from light to signal, and its end in whites
_FROM_BT2020 = ((1.6605, -0.5876, -0.0728), (-0.1246, 1.1329, -0.0083), (-0.0182, -0.1006, 1.1187))
_TO_BT709 = {  # by FFmpeg's number for the primaries
    1: ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
    12: ((1.2249, -0.2249, 0), (-0.0421, 1.0421, 0), (-0.0196, -0.0786, 1.0983)),
}


def tone_mapped(signal: NDArray[np.uint16], transfer: int, primaries: int) -> Pixels:
    """From 16-bit RGB to 8-bit BT.709."""
    matrix = np.array(_TO_BT709.get(primaries, _FROM_BT2020), np.float32)
    steps = _light(transfer).take(signal) @ matrix.T
    return _signal().take(steps.astype(np.int32), mode="clip")


@cache
def _light(transfer: int) -> NDArray[np.float32]:
    """For each level, its light in steps of `_signal`, by the curves of ITU-R BT.2100."""
    level = np.linspace(0, 1, 1 << 16)
    if transfer == PQ:
        root = level ** (1 / 78.84375)
        nits = 1e4 * ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** 6.277395
    else:  # as on a display of 1,000 nits
        bright = (np.exp((level - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = 1000 * np.where(level <= 0.5, level**2 / 3, bright) ** 1.2
    return np.asarray(nits / _WHITE_NITS / _BRIGHTEST * _STEPS, np.float32)


@cache
def _signal() -> Pixels:
    light = np.arange(_STEPS) / _STEPS * _BRIGHTEST
    over = (light - _KNEE).clip(0) / (1 - _KNEE)
    light = light.clip(0, _KNEE) + (1 - _KNEE) * over / (1 + over)
    return np.asarray(np.rint(255 * light ** (1 / 2.4)), np.uint8)
