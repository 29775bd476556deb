"""Fusing the classifiers' outputs for the decoder."""

from dataclasses import dataclass, field

import numpy as np

from trocar.tasks.phases.default.classifiers import log_softmax
from trocar.training.arrays import Doubles, Floats

Mix = tuple[float, float, float]  # the weights of the plain, centred and context classifiers

_LOG_FLOOR = -6.0  # so that no single frame can rule a phase out


@dataclass(frozen=True)
class FusionWeights:
    """The hyperparameters that `model_selection` chooses."""

    classifiers: Mix = field(metadata={"key": "readers"})
    # The exponent of a frame's likelihood. Small where neighbouring frames repeat the same errors.
    evidence_scale: float = field(metadata={"key": "frame"})
    transition_pseudocount: float = field(metadata={"key": "leniency"})


def fuse(log_probabilities: Floats, mix: Mix) -> Doubles:
    """A weighted product of experts: (frame, classifier, stage) to (frame, stage), in logs."""
    fused = log_softmax(np.array(mix, dtype=np.float32) @ log_probabilities)
    return np.logaddexp(fused, _LOG_FLOOR, dtype=np.float64)


def likelihoods(fused: Doubles, *, scale: float, weights: Doubles) -> Doubles:
    """The HMM's emission likelihoods. `weights` are from `TimeScales.frame_weights`."""
    return np.asarray(np.exp(fused * (scale * weights)[:, None]))
