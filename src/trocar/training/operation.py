"""The input of training."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from trocar.encoder import Encoder, FeatureRows
from trocar.timeline import PHASE_TRACK, Timeline


@dataclass(frozen=True, eq=False)
class Operation:
    """A case as training sees it: frames, features and labels, with no library behind it."""

    name: str
    key: str  # follows from the recording, so it outlives a change of name, labels or rate
    duration_s: float
    times_s: NDArray[np.float64]  # of each frame; ascending, and not always evenly spaced
    frames: Sequence[bytes]
    features: Callable[[Encoder], FeatureRows]  # encodes on the first call, and keeps the result
    tracks: Mapping[str, Timeline] = field(default_factory=dict)  # only what a person labelled
    fields: Mapping[str, str] = field(default_factory=dict)

    @property
    def phases(self) -> Timeline:
        return self.tracks.get(PHASE_TRACK, Timeline())
