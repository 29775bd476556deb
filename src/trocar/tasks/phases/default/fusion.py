"""Fusing the classifiers' outputs for the decoder, and calibrating the decoder's confidence."""

from dataclasses import dataclass, field

import numpy as np

from trocar.tasks.phases.default.classifiers import log_softmax
from trocar.tasks.phases.default.decoder import by_phase
from trocar.training.arrays import Doubles, Floats, Integers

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


def likelihoods(fused: Doubles, *, scale: float, periods: Doubles) -> Doubles:
    """The HMM's emission likelihoods.

    `periods` is the gap before each frame, in training frame periods. Denser frames each count
    less, so that the evidence in a second does not depend on the frame rate.
    """
    return np.asarray(np.exp(fused * (scale * periods.clip(0, 1))[:, None]))


def decide(posteriors: Doubles, fused: Doubles) -> tuple[Integers, Doubles]:
    """Each frame's most probable phase, and the features from which its confidence is predicted.

    They are 1, the phase's posterior, and the root of its probability before decoding.
    """
    phases = by_phase(posteriors)
    classes = phases.argmax(1)
    undecoded = by_phase(np.exp(fused))[np.arange(len(classes)), classes]
    return classes, np.stack([np.ones(len(classes)), phases.max(1), np.sqrt(undecoded)], 1)


def confidence(features: Doubles, calibration: Doubles, *, phases: int) -> Doubles:
    """The probability of being right: logistic in `decide`'s features, from chance up to 1."""
    return np.asarray(1 / phases + (1 - 1 / phases) / (1 + np.exp(-features @ calibration)))
