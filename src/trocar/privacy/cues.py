"""Cues: the numbers by which a picture is judged, from its colours and from the second vote.

Inside the body nearly all is lit through haemoglobin, which absorbs green and blue alike, and is
wet, veined and in focus. Drapes and room light are blue or green, skin and iodine are orange, and
the swab that wipes the lens is a blur. Colours are ratios, so exposure does not matter.
Fluorescence imaging paints the dye pure green, over a grey or a white-light picture.
"""

import io
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from trocar.privacy.view import View

MINIATURE_SIZE = 56  # a quarter of a stored frame, which JPEG decodes cheaply

Cues = NDArray[np.float32]
"""A row for each picture. A colour's column is its share of the picture's lit pixels."""
TISSUE = 0  # blood-coloured, with fine detail
FAT = 1  # yellow, with fine detail
BLOOD = 2  # deep red and smooth
COOL = 3  # blue or green
LIT = 4  # neither black nor burnt out, as a share of the whole view
DETAIL = 5  # not blurred
GREY = 6  # without colour
PALE = 7  # with no more than a cast
GREEN = 8  # of a pure green hue, unlike a drape's
GLOW = 9  # that, and bright
NEON = 10  # that, and more vivid than cloth
VOTED, FLESH, FAMILIAR = 11, 12, 13  # 1 and the two scores of `second_vote`; or else all 0
PALETTE = slice(14, None)
"""A unit vector of the picture's colours, smooth and detailed apart, for comparing pictures."""

_DARK, _BURNT, _NOISE_FLOOR = 24, 240, 12  # grey levels
# Differences of natural logarithms: 0.1 is about a tenth more light.
_REDDISH, _DEEP_RED, _YELLOW, _COOLISH, _DETAIL = 0.1, 0.45, 0.35, 0.05, 0.02
_ORANGE = 0.6  # blue falls short of green by this much of what green falls short of red
_BRIGHT = 80
_TINT, _CAST, _GLOWING, _VIVID = 0.08, 0.18, 0.25, 0.6
_OFF_GREEN = 0.55  # red and blue differ by this much of what green exceeds the lesser
_REDNESS_BINS, _YELLOWNESS_BINS, _BIN = 8, 5, 0.12
_BINS = 2 * _REDNESS_BINS * _YELLOWNESS_BINS
_BATCH = 16


class ColourMeter:
    """Measures the colour cues of miniatures: the picture area at `MINIATURE_SIZE`, in RGB."""

    def __init__(self, view: View) -> None:
        within = view.mask(MINIATURE_SIZE, MINIATURE_SIZE)
        for lines in [within, within.T] * 2:  # the view's own edge is no detail
            lines[1:-1] &= lines[2:] & lines[:-2]
        self._within = within[1:-1, 1:-1].ravel()

    def of_jpegs(self, jpegs: Sequence[bytes]) -> Cues:
        return np.concatenate([self.of(miniatures) for miniatures in miniatures_of(jpegs)])

    def of(self, miniatures: NDArray[np.uint8]) -> Cues:
        count, planes = len(miniatures), np.moveaxis(miniatures, 3, 0)
        grey = np.log(planes[0].astype(np.float32) + planes[1] + planes[2] + 3 * _NOISE_FLOOR)
        around = grey[:, 2:, 1:-1] + grey[:, :-2, 1:-1] + grey[:, 1:-1, 2:] + grey[:, 1:-1, :-2]
        has_detail = (np.abs(grey[:, 1:-1, 1:-1] - around / 4) > _DETAIL).reshape(count, -1)

        levels = planes[:, :, 1:-1, 1:-1].copy().reshape(3, count, -1)
        is_lit = (levels.max(axis=0) > _DARK) & (levels.min(axis=0) < _BURNT) & self._within
        red, green, blue = np.log(levels + np.float32(_NOISE_FLOOR))
        redness, yellowness = red - green, green - blue
        is_bloody = (redness > _REDDISH) & (yellowness < _ORANGE * redness) & (red > blue) & is_lit
        is_deep = (redness - np.abs(yellowness) > _DEEP_RED) & (levels[0] > _BRIGHT)
        is_cool = (np.maximum(green, blue) - red > _COOLISH) & is_lit
        is_fat = (redness > _REDDISH) & (yellowness > _YELLOW) & has_detail & is_lit & ~is_bloody
        kinds = [is_bloody & has_detail, is_fat, is_bloody & is_deep & ~has_detail, is_cool, is_lit]
        greenness = green - np.minimum(red, blue)
        is_green = (greenness > _TINT) & (np.abs(red - blue) < _OFF_GREEN * greenness) & is_lit
        tint, is_other = np.maximum(np.abs(redness), np.abs(yellowness)), is_lit & ~is_green
        is_glowing = is_green & (greenness > _GLOWING) & (levels[1] > _BRIGHT)
        kinds += [has_detail & is_lit, is_other & (tint <= _TINT), is_other & (tint <= _CAST)]
        kinds += [is_green, is_glowing, is_glowing & (greenness > _VIVID)]
        counts = np.array(kinds).view(np.uint8).sum(axis=2, dtype=np.uint16).T
        # A few lit pixels in a dark picture prove nothing.
        in_view = max(int(self._within.sum()), 1)
        shares = counts / np.maximum(counts[:, LIT, None], in_view / 10)
        shares[:, LIT] = counts[:, LIT] / in_view

        some = np.s_[:, ::5]
        palette = _palette(redness[some], yellowness[some], has_detail[some], is_lit[some])
        no_vote = np.zeros((count, PALETTE.start - VOTED))
        return np.concatenate([shares, no_vote, palette], axis=1, dtype=np.float32)


def miniatures_of(jpegs: Sequence[bytes]) -> Iterator[NDArray[np.uint8]]:
    """Stored frames as miniatures, a batch at a time."""
    for first in range(0, len(jpegs), _BATCH):
        yield np.array([_miniature(jpeg) for jpeg in jpegs[first : first + _BATCH]])


def _palette(
    redness: Cues, yellowness: Cues, has_detail: NDArray[np.bool_], is_lit: NDArray[np.bool_]
) -> NDArray[np.float64]:
    reds = (redness / _BIN + 2.5).clip(0, _REDNESS_BINS - 1).astype(np.intp)
    yellows = (yellowness / _BIN + 2.5).clip(0, _YELLOWNESS_BINS - 1).astype(np.intp)
    bins = (reds * _YELLOWNESS_BINS + yellows) * 2 + has_detail
    bins += np.arange(len(bins))[:, None] * _BINS
    counts = np.bincount(bins[is_lit], minlength=len(bins) * _BINS).reshape(-1, _BINS)
    return np.asarray(np.sqrt(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)))


def _miniature(jpeg: bytes) -> NDArray[np.uint8]:
    image = Image.open(io.BytesIO(jpeg), formats=["JPEG"])
    image.draft("RGB", (MINIATURE_SIZE, MINIATURE_SIZE))
    return np.asarray(image)
