"""From the readers' evidence and the decoder's belief to a phase and a confidence."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trocar.tasks.phases.default.classifiers import log_shares
from trocar.tasks.phases.default.decoder import Doubles, by_phase
from trocar.training.pca import Floats

_LEAST_LOG_EVIDENCE = -6.0  # no frame, however clear, rules a phase out


@dataclass(frozen=True)
class Trust:
    """How far each source is believed. Training chooses it on operations that it holds out."""

    readers: tuple[float, float, float]  # shares of the plain, centred and context readers
    frame: float  # the power of one frame's evidence: neighbours repeat each other's mistakes
    leniency: float  # towards an order of phases that the labels never show


def pooled(evidence: Floats, shares: tuple[float, float, float]) -> Doubles:
    """One log probability a stage, from those of each reader."""
    mixed = log_shares(np.array(shares, dtype=np.float32) @ evidence)
    return np.logaddexp(mixed, _LEAST_LOG_EVIDENCE, dtype=np.float64)


def likelihoods(log_evidence: Doubles, *, power: float, periods: Doubles) -> Doubles:
    """`periods` is the wait before each frame, in training's: quicker frames each count less."""
    return np.asarray(np.exp(log_evidence * (power * periods.clip(0, 1))[:, None]))


def grounds(beliefs: Doubles, log_evidence: Doubles) -> tuple[NDArray[np.int64], Doubles]:
    """Each frame's phase, and the grounds for it: a constant, the belief, and the frame's look."""
    phases = by_phase(beliefs)
    classes = phases.argmax(1)
    looks = by_phase(np.exp(log_evidence))[np.arange(len(classes)), classes]
    return classes, np.stack([np.ones(len(classes)), phases.max(1), np.sqrt(looks)], 1)


def confidence(reasons: Doubles, calibration: Doubles, *, phases: int) -> Doubles:
    """A logistic curve that starts from chance."""
    return np.asarray(1 / phases + (1 - 1 / phases) / (1 + np.exp(-reasons @ calibration)))
