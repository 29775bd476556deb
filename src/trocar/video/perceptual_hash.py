"""A perceptual hash: numbers that tell whether a file shows the pictures of a known recording.

Each of some frames gives twelve signed sums of its pixels, from which no picture can be made. They
do not depend on the container, on tags, or on what was written to the file afterwards.
"""

import hashlib
import io
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from trocar.video.area import PictureArea
from trocar.video.frame import Frame
from trocar.video.part import Maker, Part
from trocar.video.plan import spread
from trocar.video.rendering import Renderer

SUMS = 12
_SPREAD_FRAMES, _LAST_FRAMES = 21, 3
_SIDE = 28
# In grey levels. One picture differs from itself only where libraries round differently.
_SAME, _OTHER = 1.0, 2.0
_SAME_TIME_S = 0.02
_UNFINISHED_S = 0.5  # a file that is being written may end in half a picture
_MORE_THAN_AN_OPENING = 5  # black, colour bars and a title or two


@dataclass(frozen=True, slots=True)
class PerceptualHash:
    duration_s: float
    area: dict[str, float]
    """The picture area to which the frames were cropped."""
    times_s: list[float]
    sums: list[list[float]]

    def __post_init__(self) -> None:
        if [len(row) for row in self.sums] != [SUMS] * len(self.times_s):
            raise ValueError(f"a perceptual hash has {SUMS} numbers for each of its times")
        left, top, right, bottom = (self.area.get(side, -1) for side in PictureArea.__slots__)
        if len(self.area) != 4 or not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
            raise ValueError("a perceptual hash has an area within the picture")

    @classmethod
    def of(
        cls,
        jpegs: Sequence[bytes],
        times_s: NDArray[np.float64],
        *,
        area: Mapping[str, float],
        start_s: float,
        duration_s: float,
    ) -> Self:
        """Of the part that begins at `start_s`, from the frames of its whole case."""
        own = np.arange(*times_s.searchsorted(np.array([start_s, start_s + duration_s]) - 1e-4))
        chosen = np.union1d(spread(own, _SPREAD_FRAMES), own[-_LAST_FRAMES:])
        sums = [_sums(jpegs[place]).round(1).tolist() for place in chosen.tolist()]
        return cls(duration_s, dict(area), (times_s[chosen] - start_s).round(4).tolist(), sums)

    def is_as_long_as(self, part: Part) -> bool:
        return abs(part.duration_s - self.duration_s) < 1.5 / part.frame_rate

    def fits(self, part: Part) -> bool:
        """Whether a file has these pictures at these times. It may go on after them.

        It must have been opened with the reading of the recording that was hashed.
        If it does, still pictures prove nothing: every recording of a theatre may open with them.
        """
        times_s, sums = np.array(self.times_s), np.array(self.sums)
        if not self.is_as_long_as(part):
            whole = times_s < self.duration_s - _UNFINISHED_S
            times_s, sums = times_s[whole], sums[whole]
            if not _shows_movement(sums):
                return False
        places = part.times_s.searchsorted(times_s - _SAME_TIME_S)
        if not len(places) or places[-1] >= len(part.times_s):
            return False
        following = np.minimum(places + 1, len(part.times_s) - 1)
        is_nearer = abs(part.times_s[following] - times_s) < abs(part.times_s[places] - times_s)
        places = np.where(is_nearer, following, places)
        middle = slice(len(places) // 2, len(places) // 2 + 1)  # which tells most strangers
        return all(self._shows(part, places[some], sums[some]) for some in (middle, slice(None)))

    def _shows(self, part: Part, places: NDArray[np.int64], sums: NDArray[np.float64]) -> bool:
        def new_maker() -> Maker[Frame]:
            return Renderer(PictureArea(**self.area), part.reading).frame

        with closing(part.make(places, new_maker)) as frames:
            found = [_sums(frame.jpeg) for frame in frames]
        return len(found) == len(sums) and max(map(_distance, found, sums)) <= _SAME


def _shows_movement(sums: NDArray[np.float64]) -> bool:
    """Whether the picture was still changing at the end, or had changed often before."""
    repeats = {j for (_, a), (j, b) in combinations(enumerate(sums), 2) if _distance(a, b) < _OTHER}
    distinct = len(sums) - len(repeats)
    return distinct >= _MORE_THAN_AN_OPENING or (distinct > 1 and len(sums) - 1 not in repeats)


def _distance(first: NDArray[np.float64], second: NDArray[np.float64]) -> float:
    """About the root mean square of the difference between two pictures."""
    return float(np.sqrt(np.mean((first - second) ** 2)))


def _sums(jpeg: bytes) -> NDArray[np.float64]:
    image = Image.open(io.BytesIO(jpeg))
    image.draft("RGB", (_SIDE, _SIDE))
    pixels = np.asarray(image, np.float64).ravel()
    return np.asarray(np.einsum("ij,j->i", _signs(), pixels))


@cache
def _signs() -> NDArray[np.float64]:
    """From SHAKE, since stored hashes must outlast any generator of random numbers."""
    pixels = _SIDE * _SIDE * 3
    noise = np.frombuffer(hashlib.shake_128(b"likeness").digest(SUMS * pixels), np.uint8)
    return np.asarray((np.where(noise & 1, 1.0, -1.0) / pixels**0.5).reshape(SUMS, pixels))
