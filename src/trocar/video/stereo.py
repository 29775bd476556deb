"""Telling from its pictures that a recording holds two eyes, where no tag says so."""

from collections import Counter
from collections.abc import Sequence

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from trocar.video.reading import Edges, Stereo

Grey = NDArray[np.float32]

_SIDE, _POINTS_ACROSS = 96, 3  # of the small picture, and the points averaged for each pixel
_BLOCKS, _FEWEST_BLOCKS = 4, 6  # an eye is matched in 4 x 4 blocks, since disparity varies
_MOST_DISPARITY = 1 / 8  # of an eye's width
_DETAIL = 1.0  # grey levels from one pixel to the next
_ALIKE, _MARGIN = 0.7, 0.25  # correlations
_OTHER_OFFSETS = (17, 24, 29, 34)  # of _SIDE: a repeating pattern matches at some of these too
_COMBING = 1.25
_MOST = 0.6


def find_stereo(pictures: Sequence[tuple[av.VideoFrame, Edges]]) -> Stereo:
    """The packing that most pictures show. Each comes with its container's crop."""
    scaler = VideoReformatter()
    packings: list[Stereo | None] = []
    for picture, crop in pictures:
        packings.append(packing_of(picture, crop, scaler))
        if packings.count("") >= (1 - _MOST) * len(pictures):
            break
    return agreed(packings)


def agreed(packings: Sequence[Stereo | None]) -> Stereo:
    votes = Counter(packing for packing in packings if packing is not None)
    return next((packing for packing, n in votes.items() if n > _MOST * votes.total()), "")


def packing_of(picture: av.VideoFrame, crop: Edges, scaler: VideoReformatter) -> Stereo | None:
    """None if the picture has too little detail to tell."""
    left, top, right, bottom = crop
    across = _SIDE * _POINTS_ACROSS
    width = round(across / (right - left))
    grey = scaler.reformat(picture, width, format="gray", interpolation="POINT", threads=1)
    rows = grey.to_ndarray()[round(top * picture.height) : round(bottom * picture.height)]
    rows = rows[:, min(round(left * width), width - across) :][:, :across]
    if len(rows) < _SIDE:
        return None
    if not picture.interlaced_frame and _is_combed(rows[:, ::8].astype(np.float32)):
        return "rows"
    lines = rows[(2 * np.arange(4 * _SIDE) + 1) * len(rows) // (8 * _SIDE)]
    tall = lines.reshape(_SIDE, 4, across).sum(axis=1, dtype=np.float32)
    small = sum(tall[:, at::_POINTS_ACROSS] for at in range(_POINTS_ACROSS)) / 4 / _POINTS_ACROSS
    verdicts = [_repeats(np.asarray(small), axis=axis) for axis in (1, 0)]
    if verdicts.count(True) == 1:
        return "side by side" if verdicts[0] else "top and bottom"
    return None if verdicts == [None, None] else ""


def _is_combed(rows: Grey) -> bool:
    """Whether a row is more like the next but one than like the next."""
    near, far = (float(np.abs(rows[step:] - rows[:-step]).mean()) for step in (1, 2))
    return near > max(_COMBING * far, _DETAIL)


def _repeats(small: Grey, *, axis: int) -> bool | None:
    """Whether the second half along an axis shows the first again, and nothing else does."""
    # Slopes along the axis pass over the bars and borders that run from one half into the other.
    slopes = np.gradient(small, axis=axis)
    half = _SIDE // 2

    def likeness(offset: int) -> float | None:
        first, second = (slopes.take(range(at, at + half), axis) for at in (0, offset))
        return _likeness(first, second)

    if (alike := likeness(half)) is None:
        return None
    if alike < _ALIKE:
        return False
    margin = _MARGIN if _has_seam(small, axis=axis) else 2 * _MARGIN
    return all(alike - (likeness(offset) or 0) > margin for offset in _OTHER_OFFSETS)


def _has_seam(small: Grey, *, axis: int) -> bool:
    """Whether the halves meet in an edge or in a border, where one picture would run on."""
    steps, middle = np.abs(np.diff(small, axis=axis)).mean(axis=1 - axis), _SIDE // 2 - 1
    beside = steps[[middle - 3, middle - 2, middle + 2, middle + 3]].mean()
    return bool(steps[middle] > 1.4 * beside or steps[middle] < 0.6 * steps.mean())


def _likeness(first: Grey, second: Grey) -> float | None:
    """The median correlation of the detailed blocks, each at its best shift sideways."""
    height, width = first.shape
    reach = round(width * _MOST_DISPARITY)

    def in_blocks(image: Grey) -> Grey:
        blocks = image.reshape(-1, _BLOCKS, height // _BLOCKS, _BLOCKS, width // _BLOCKS)
        flat = blocks.swapaxes(2, 3).reshape(len(blocks), _BLOCKS**2, -1)
        return np.asarray(flat - flat.mean(axis=2, keepdims=True))

    padded = np.pad(second, ((0, 0), (reach, reach)))
    own = in_blocks(first)[0]
    shifted = in_blocks(sliding_window_view(padded, width, axis=1).swapaxes(0, 1))
    energy, energies = np.einsum("bp,bp->b", own, own), np.einsum("sbp,sbp->sb", shifted, shifted)
    is_detailed = np.maximum(energy, energies[reach]) > _DETAIL**2 * own.shape[1]
    if is_detailed.sum() < _FEWEST_BLOCKS:
        return None
    correlations = np.einsum("bp,sbp->sb", own, shifted) / np.sqrt(energy * energies + 1e-6)
    return float(np.median(correlations.max(axis=0)[is_detailed]))
