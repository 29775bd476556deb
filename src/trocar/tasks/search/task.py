"""The search task."""

from trocar.encoder import FeatureRows
from trocar.index.codes import pack_descriptors, pack_sketches
from trocar.index.sketch import sketch
from trocar.index.steps import Times, reduced
from trocar.tasks.search.recipes import describer
from trocar.training import Arrays, Model


def describe_case(model: Model, features: FeatureRows, times_s: Times, duration_s: float) -> Arrays:
    arrays = pack_descriptors(describer(model).case(features, times_s, duration_s))
    return arrays | pack_sketches(reduced(features, sketch), times_s)
