"""What every search recipe provides once its model is loaded."""

from typing import Protocol

from trocar.encoder import FeatureRows
from trocar.training.arrays import Floats, Times


class Describer(Protocol):
    """A loaded search model. Two moments are as alike as the cosine of their mean descriptors."""

    def case(self, features: FeatureRows, times_s: Times, duration_s: float) -> Floats:
        """A descriptor of length at most 1 for each of `step_count(duration_s, model.step_s)`."""

    def clip(self, features: FeatureRows, times_s: Times, duration_s: float) -> Floats:
        """The one descriptor of a clip or a still that has no operation around it."""
