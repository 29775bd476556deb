"""What a recording asks of each of its parts."""

from collections.abc import Callable, Generator
from pathlib import Path
from typing import Protocol, TypeVar

import av
import numpy as np
from numpy.typing import NDArray

from trocar.video.packets import Numbers
from trocar.video.reading import Reading

Made = TypeVar("Made")
Maker = Callable[[float, av.VideoFrame], Made]
"""Makes something of a picture and its time. It serves one thread."""


class Part(Protocol):
    """A video file or a folder of frames. Pictures are known by their place in `times_s`."""

    path: Path
    times_s: NDArray[np.float64]
    """Rising, from 0."""
    is_keyframe: NDArray[np.bool_]
    duration_s: float
    frame_rate: float
    start_offset_s: float
    codec: str
    width: int
    height: int
    reading: Reading
    """The one that it was opened with, or else what its tags say."""

    @property
    def damage(self) -> list[str]: ...

    def make(
        self, places: Numbers, new_maker: Callable[[], Maker[Made]]
    ) -> Generator[Made, None, None]:
        """What threads make of these pictures as stored, in order. Destroyed ones are left out."""

    def pictures(
        self, places: Numbers, reading: Reading, *, most_pixels: float
    ) -> Generator[tuple[float, av.VideoFrame], None, None]:
        """Neighbouring pictures, whole and as a player shows them."""
