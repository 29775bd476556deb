"""The input of training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from trocar.encoder import Encoder, FeatureRows
from trocar.timeline import PHASE_TRACK, Timeline
from trocar.training.judged import judged_whole


class FeatureSource(Protocol):
    def __call__(self, encoder: Encoder, /, *, every: int = 1) -> FeatureRows:
        """The features of one frame in `every`. They are encoded on the first call, and kept."""


@dataclass(frozen=True, eq=False)
class Operation:
    """A case as training sees it: frames, features and labels, with no library behind it."""

    name: str
    key: str  # follows from the recording, so it outlives a change of name, labels or rate
    duration_s: float
    times_s: NDArray[np.float64]  # of each frame; ascending, and not always evenly spaced
    frames: Sequence[bytes]
    features: FeatureSource
    tracks: Mapping[str, Timeline] = field(default_factory=dict)  # only what a person labelled
    fields: Mapping[str, str] = field(default_factory=dict)
    judged: Mapping[str, Timeline] = field(default_factory=dict)  # by track; else it is whole
    procedure: str = ""  # empty if that is not known

    @property
    def phases(self) -> Timeline:
        return self.tracks.get(PHASE_TRACK, Timeline())

    def judgement(self, track: str) -> tuple[Timeline, Timeline]:
        """Where a track's labels are present, and where they have been judged."""
        present = self.tracks.get(track, Timeline())
        if track in self.judged:
            return present, self.judged[track]
        return present, judged_whole(track, present, duration_s=self.duration_s)
