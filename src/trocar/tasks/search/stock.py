"""The search model of a library that has not been trained: the encoder's own features."""

from trocar.encoder import Encoder, FeatureRows
from trocar.index.sketch import sketch
from trocar.index.steps import Times, Vectors, at_steps, reduced, unit
from trocar.training import Model


def stock_model(encoder: Encoder, rate_hz: float) -> Model:
    about: dict[str, object] = {"labels": [], "estimate": None, "notes": []}
    return Model("search", "stock", encoder, rate_hz, about)


class Describer:
    def __init__(self, model: Model) -> None:
        self._step_s = model.step_s

    def case(self, features: FeatureRows, times_s: Times, duration_s: float) -> Vectors:
        frames = reduced(features, sketch)
        return at_steps(frames, times_s, duration_s=duration_s, step_s=self._step_s)

    def clip(self, features: FeatureRows, times_s: Times, duration_s: float) -> Vectors:
        return unit(self.case(features, times_s, duration_s).mean(axis=0))
