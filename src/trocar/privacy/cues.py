"""The few numbers by which a picture is judged.

Inside the body nearly all is lit through haemoglobin, which absorbs green and blue alike, and is
wet, veined and in focus. Drapes and room light are blue or green, skin and iodine are orange, and
the swab that wipes the lens is a blur. Colours are ratios, so exposure does not matter.
"""

import io
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from trocar.privacy.view import View

GLIMPSE_SIZE = 56  # a quarter of a stored frame, which JPEG decodes cheaply

Cues = NDArray[np.float32]
"""A row a picture. Columns are shares of its lit pixels, but for LIT, a share of the view."""
TISSUE, FAT, BLOOD, COOL, LIT = range(5)
"""Blood-coloured with detail; yellow with detail; deep red; blue or green; not black or white."""
PALETTE = slice(5, None)
"""A unit vector of the picture's colours, smooth and detailed apart, for comparing pictures."""

_DARK, _BURNT, _NOISE_FLOOR = 24, 240, 12  # grey levels
# Differences of natural logarithms: 0.1 is about a tenth more light.
_REDDISH, _DEEP_RED, _YELLOW, _COOLISH, _DETAIL = 0.1, 0.45, 0.35, 0.05, 0.02
_ORANGE = 0.6  # blue falls short of green by this much of what green falls short of red
_BRIGHT_RED = 80
_REDNESS_BINS, _YELLOWNESS_BINS, _BIN = 8, 5, 0.12
_BINS = 2 * _REDNESS_BINS * _YELLOWNESS_BINS
_BATCH = 16


class Gauge:
    """Measures glimpses: RGB squares of `GLIMPSE_SIZE` that show a recording's picture area."""

    def __init__(self, view: View) -> None:
        within = view.mask(GLIMPSE_SIZE, GLIMPSE_SIZE)
        for lines in [within, within.T] * 2:  # the view's own edge is no detail
            lines[1:-1] &= lines[2:] & lines[:-2]
        self._within = within[1:-1, 1:-1].ravel()

    def of_jpegs(self, jpegs: Sequence[bytes]) -> Cues:
        batches = (jpegs[first : first + _BATCH] for first in range(0, len(jpegs), _BATCH))
        return np.concatenate([self.of(np.array(list(map(_glimpse, each)))) for each in batches])

    def of(self, glimpses: NDArray[np.uint8]) -> Cues:
        count, planes = len(glimpses), np.moveaxis(glimpses, 3, 0)
        grey = np.log(planes[0].astype(np.float32) + planes[1] + planes[2] + 3 * _NOISE_FLOOR)
        around = grey[:, 2:, 1:-1] + grey[:, :-2, 1:-1] + grey[:, 1:-1, 2:] + grey[:, 1:-1, :-2]
        has_detail = (np.abs(grey[:, 1:-1, 1:-1] - around / 4) > _DETAIL).reshape(count, -1)

        levels = planes[:, :, 1:-1, 1:-1].copy().reshape(3, count, -1)
        is_lit = (levels.max(axis=0) > _DARK) & (levels.min(axis=0) < _BURNT) & self._within
        red, green, blue = np.log(levels + np.float32(_NOISE_FLOOR))
        redness, yellowness = red - green, green - blue
        is_bloody = (redness > _REDDISH) & (yellowness < _ORANGE * redness) & (red > blue) & is_lit
        is_deep = (redness - np.abs(yellowness) > _DEEP_RED) & (levels[0] > _BRIGHT_RED)
        is_cool = (np.maximum(green, blue) - red > _COOLISH) & is_lit
        is_fat = (redness > _REDDISH) & (yellowness > _YELLOW) & has_detail & is_lit & ~is_bloody
        kinds = [is_bloody & has_detail, is_fat, is_bloody & is_deep & ~has_detail, is_cool, is_lit]
        counts = np.array(kinds).view(np.uint8).sum(axis=2, dtype=np.uint16).T
        # A few lit pixels in a dark picture prove nothing.
        in_view = max(int(self._within.sum()), 1)
        shares = counts / np.maximum(counts[:, LIT, None], in_view / 10)
        shares[:, LIT] = counts[:, LIT] / in_view

        some = np.s_[:, ::5]
        palette = _palette(redness[some], yellowness[some], has_detail[some], is_lit[some])
        return np.concatenate([shares, palette], axis=1, dtype=np.float32)


def _palette(
    redness: Cues, yellowness: Cues, has_detail: NDArray[np.bool_], is_lit: NDArray[np.bool_]
) -> NDArray[np.float64]:
    reds = (redness / _BIN + 2.5).clip(0, _REDNESS_BINS - 1).astype(np.intp)
    yellows = (yellowness / _BIN + 2.5).clip(0, _YELLOWNESS_BINS - 1).astype(np.intp)
    bins = (reds * _YELLOWNESS_BINS + yellows) * 2 + has_detail
    bins += np.arange(len(bins))[:, None] * _BINS
    counts = np.bincount(bins[is_lit], minlength=len(bins) * _BINS).reshape(-1, _BINS)
    return np.asarray(np.sqrt(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)))


def _glimpse(jpeg: bytes) -> NDArray[np.uint8]:
    image = Image.open(io.BytesIO(jpeg), formats=["JPEG"])
    image.draft("RGB", (GLIMPSE_SIZE, GLIMPSE_SIZE))
    return np.asarray(image)
