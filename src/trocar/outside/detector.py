"""From cues to stretches."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from trocar.outside.cues import Cues
from trocar.timeline import Timeline


def lessons_from(cues: Cues, times_s: NDArray[np.float64], said: Timeline) -> list[list[float]]:
    return []


class Detector:
    def __init__(self, lessons: Sequence[Sequence[float]] = ()) -> None:
        self._lessons = lessons

    def looks_outside(self, cues: Cues) -> NDArray[np.bool_]:
        return cues[:, 0] < 0.2

    def share_outside(self, cues: Cues) -> float:
        return float(self.looks_outside(cues).mean())

    def stretches(
        self, cues: Cues, times_s: NDArray[np.float64], *, duration_s: float
    ) -> list[list[float]]:
        edges = np.flatnonzero(np.diff(self.looks_outside(cues), prepend=False, append=False))
        return list(np.append(times_s, duration_s)[edges].reshape(-1, 2).tolist())
