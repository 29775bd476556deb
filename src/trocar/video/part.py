"""What a recording asks of each of its parts."""

from collections.abc import Callable, Generator
from pathlib import Path
from typing import Protocol, TypeVar

import av
import numpy as np
from numpy.typing import NDArray

from trocar.video.packets import Numbers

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
    turns: int
    """The quarter turns that put a picture upright."""

    @property
    def damage(self) -> list[str]: ...

    def make(
        self, places: Numbers, new_maker: Callable[[], Maker[Made]]
    ) -> Generator[Made, None, None]:
        """What threads make of these pictures as stored, in order. Destroyed ones are left out."""

    def pictures(self, places: Numbers) -> Generator[tuple[float, av.VideoFrame], None, None]:
        """Neighbouring pictures: whole, upright and deinterlaced."""
