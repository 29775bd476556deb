"""A motion hash: numbers that tell whether a file holds any long stretch of a known recording.

Unlike a perceptual hash it finds the recording at any offset, and after a lossy conversion. Each
second gives sixteen signed sums of a frame's pixels, from which no picture can be made.

A match takes two steps. The way the sums change over time proposes offsets, from the frames that
were sampled anyway. The file is then decoded around a few moments, to find the very same pictures.
"""

import hashlib
import io
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import astuple, dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from trocar.video.area import PictureArea
from trocar.video.part import Part
from trocar.video.plan import spread
from trocar.video.rendering import Renderer

Floats = NDArray[np.float64]

SUMS = 16
_SIDE = 8
_LONGEST_S = 10**6
_FLAT = 4.0  # grey levels of contrast, under which a picture is mostly noise
_STILL = 0.03  # in units of a picture's contrast: a smaller change may be noise
_TREND_S = 3  # on each side; slower changes are left out, as all operations share them
_FEWEST_S, _ENOUGH_S = 3, 8  # of movement in common: for the shortest clips, and for all others
_ALIKE = 0.15  # the least mean cosine of the changes, over a long overlap
_OFFSETS_TRIED, _MOMENTS_TRIED = 3, 9
_TWIN = 0.5  # a picture's copy is this much closer to it than the frames before and after are


@dataclass(frozen=True, eq=False)
class MotionHash:
    times_s: Floats
    sums: Floats
    area: PictureArea
    """To which the frames were cropped."""

    @classmethod
    def of(
        cls,
        jpegs: Sequence[bytes],
        times_s: Floats,
        *,
        area: PictureArea,
        start_s: float = 0,
        end_s: float = np.inf,
        most: int | None = None,
    ) -> Self:
        """Of a stretch of sampled frames, taking at most one a second, and `most` in all."""
        within = np.flatnonzero((times_s >= start_s) & (times_s < end_s))
        _, firsts = np.unique(np.round(times_s[within] - start_s), return_index=True)
        taken = spread(within[firsts], most or len(firsts))
        sums = [_sums(jpegs[place]) for place in taken.tolist()]
        return cls(times_s[taken] - start_s, np.reshape(sums, (-1, SUMS)), area)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        numbers = np.frombuffer(data, "<f4").astype(np.float64)
        left, top, right, bottom = numbers[:4].tolist()
        table = numbers[4:].reshape(-1, 1 + SUMS)
        steps_s = np.diff(table[:, 0], prepend=0, append=_LONGEST_S)
        is_inside = 0 <= left < right <= 1 and 0 <= top < bottom <= 1
        if not (is_inside and np.isfinite(table).all() and (steps_s >= 0).all()):
            raise ValueError("a motion hash has an area, and numbers at times that rise")
        return cls(table[:, 0], table[:, 1:], PictureArea(left, top, right, bottom))

    def to_bytes(self) -> bytes:
        table = np.column_stack([self.times_s, self.sums])
        return np.append(astuple(self.area), table).astype("<f4").tobytes()

    def is_in(self, other: "MotionHash", opened: Callable[[], Part]) -> bool:
        """Whether this recording shares footage with a file, which is opened only if need be."""
        # A longer recording may have a wider view, and a conversion may have added bars.
        areas = dict.fromkeys([other.area, self.area])
        offsets_s = self._offsets_in(other)
        return any(self._is_at(at_s, other, opened(), area) for at_s in offsets_s for area in areas)

    def correlation_with(self, other: "MotionHash") -> float:
        """Of the pictures at the other's times. It is near 1 for a copy that starts with this."""
        if not (len(self.times_s) and len(other.times_s)):
            return 0.0
        own, theirs = (one - one.mean(axis=0) for one in (self._sums_at(other.times_s), other.sums))
        return float(np.vdot(own, theirs) / max(np.linalg.norm(own) * np.linalg.norm(theirs), 1e-9))

    def _sums_at(self, times_s: Floats) -> Floats:
        return np.column_stack([np.interp(times_s, self.times_s, one) for one in self.sums.T])

    @cached_property
    def _period_s(self) -> float:
        return max(float(np.median(np.diff(self.times_s))), 1.0)

    @cached_property
    def _changes(self) -> Floats:
        """For each second, the direction in which the picture differs from those around it."""
        if len(self.times_s) < _FEWEST_S:
            return np.zeros((1, SUMS))
        sums = self._sums_at(np.arange(round(self.times_s[-1]) + 1.0))
        reach = round(_TREND_S * self._period_s)
        totals = np.pad(sums, ((reach + 1, reach), (0, 0)), "edge").cumsum(axis=0)
        changes = sums - (totals[2 * reach + 1 :] - totals[: len(sums)]) / (2 * reach + 1)
        sizes = _size(changes)[:, None]
        return np.asarray((sizes > _STILL / 2) * changes / np.maximum(sizes * SUMS**0.5, 1e-9))

    def _offsets_in(self, other: "MotionHash") -> list[float]:
        """The likeliest times in the other at which this one starts. They may be negative."""
        own, theirs = self._changes, other._changes
        moving = [np.asarray(one.any(axis=1, keepdims=True), float) for one in (own, theirs)]
        needed = max(min(_ENOUGH_S, 0.6 * min(one.sum() for one in moving)), _FEWEST_S)
        shared = np.maximum(_correlation(*moving).round(), 1)
        # By chance the cosines sum to about the root of their number.
        scores = (_correlation(own, theirs) - _ALIKE * shared) / shared**0.5
        scores[shared < needed] = 0
        offsets_s: list[float] = []
        while len(offsets_s) < _OFFSETS_TRIED and scores[best := int(scores.argmax())] > 1:
            offsets_s.append(float(best - len(own) + 1))
            scores[max(best - 1, 0) : best + 2] = 0
        return offsets_s

    def _is_at(self, offset_s: float, other: "MotionHash", part: Part, area: PictureArea) -> bool:
        """Whether most moving pictures in the overlap have a copy near where the offset says."""
        steps = _size(np.diff(self.sums, axis=0))
        apart = np.minimum(np.append(steps, np.inf), np.insert(steps, 0, np.inf))
        there_s = self.times_s + offset_s
        usable = (apart > _STILL) & (there_s >= 0) & (there_s <= other.times_s[-1])
        moments = spread(np.flatnonzero(usable), _MOMENTS_TRIED)
        reach_s, misses_left = 0.5 + max(self._period_s, other._period_s) / 2, len(moments) // 3
        for place in moments.tolist():
            near = np.flatnonzero(abs(part.times_s - there_s[place]) <= reach_s)
            if not _shows(part, near, area, self.sums[place], within=_TWIN * apart[place]):
                misses_left -= 1
                if misses_left < 0:
                    return False
        return len(moments) >= _FEWEST_S


def _shows(
    part: Part, places: NDArray[np.int64], area: PictureArea, sums: Floats, *, within: float
) -> bool:
    if not len(places):
        return False
    with closing(part.make(places, lambda: Renderer(area, part.reading).frame)) as frames:
        return any(_size(_sums(frame.jpeg) - sums) < within for frame in frames)


def _correlation(own: Floats, theirs: Floats) -> Floats:
    """The sum of the products of rows, for each shift from `1 - len(own)` on."""
    count = len(own) + len(theirs) - 1
    length = 1 << count.bit_length()
    spectra = np.fft.rfft(own[::-1], length, axis=0) * np.fft.rfft(theirs, length, axis=0)
    return np.asarray(np.fft.irfft(spectra.sum(axis=1), length)[:count])


def _size(differences: Floats) -> Floats:
    return np.asarray(np.sqrt(np.mean(differences**2, axis=-1)))


def _sums(jpeg: bytes) -> Floats:
    """They do not change with brightness or contrast, which a conversion may alter."""
    image = Image.open(io.BytesIO(jpeg))
    image.draft("L", (4 * _SIDE, 4 * _SIDE))
    small = image.convert("F").resize((_SIDE, _SIDE), Image.Resampling.BILINEAR)
    pixels = np.asarray(small, np.float64).ravel()
    return np.asarray(_signs() @ (pixels - pixels.mean()) / max(pixels.std(), _FLAT))


@cache
def _signs() -> Floats:
    """From SHAKE, since stored hashes must outlast any generator of random numbers."""
    noise = np.frombuffer(hashlib.shake_128(b"motion").digest(SUMS * _SIDE**2), np.uint8)
    return np.asarray((np.where(noise & 1, 1.0, -1.0) / _SIDE).reshape(SUMS, _SIDE**2))
