"""The search model of a library that has not been trained: the encoder's own features."""

from dataclasses import dataclass

from trocar.encoder import Encoder, FeatureRows
from trocar.index.sketch import sketch
from trocar.index.steps import Vectors, at_steps, reduced, unit
from trocar.training import Metadata, Model
from trocar.training.arrays import Times


def stock_model(encoder: Encoder, rate_hz: float) -> Model:
    return Model.of("search", "stock", encoder, rate_hz, Metadata(), {})


@dataclass(frozen=True)
class NoSettings:
    """The stock recipe's settings."""


class StockDescriber:
    def __init__(self, model: Model) -> None:
        self._step_s = model.step_s

    def case(self, features: FeatureRows, times_s: Times, duration_s: float) -> Vectors:
        frames = reduced(features, sketch)
        return at_steps(frames, times_s, duration_s=duration_s, step_s=self._step_s)

    def clip(self, features: FeatureRows, times_s: Times, duration_s: float) -> Vectors:
        return unit(self.case(features, times_s, duration_s).mean(axis=0))
