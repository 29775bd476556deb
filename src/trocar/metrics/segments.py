"""Scores of whole segments, which punish the flicker that accuracy overlooks."""

import numpy as np
from numpy.typing import NDArray

from trocar.metrics.alignment import Segments
from trocar.metrics.protocols import TOLERANCE_MS


def edit_score(truth: Segments, predicted: Segments) -> float:
    """100 less the Levenshtein distance between the orders, in percent of the longer."""
    shorter, longer = sorted((truth.classes, predicted.classes), key=len)
    insertions = distances = np.arange(len(longer) + 1)
    for done, wanted in enumerate(shorter, start=1):
        replaced_or_deleted = np.minimum(distances[:-1] + (longer != wanted), distances[1:] + 1)
        row = np.append(done, replaced_or_deleted)
        distances = np.minimum.accumulate(row - insertions) + insertions
    return 100 * (1 - float(distances[-1]) / max(len(longer), 1))


def segmental_f1(truth: Segments, predicted: Segments, *, overlap: float) -> float:
    """Lea et al.'s F1: each prediction may claim the true segment that it overlaps best."""
    if not len(truth):
        return 0.0 if len(predicted) else 100.0
    claimed = set()
    for start_ms, end_ms, guess in zip(
        predicted.starts_ms, predicted.ends_ms, predicted.classes, strict=True
    ):
        shared_ms = np.minimum(end_ms, truth.ends_ms) - np.maximum(start_ms, truth.starts_ms)
        union_ms = np.maximum(end_ms, truth.ends_ms) - np.minimum(start_ms, truth.starts_ms)
        overlaps = shared_ms / union_ms * (truth.classes == guess)
        if overlaps.max() >= overlap:
            claimed.add(overlaps.argmax())
    return 200 * len(claimed) / (len(truth) + len(predicted))


def transitions_found(truth: Segments, predicted: Segments) -> NDArray[np.bool_]:
    """For each true change of phase, whether the prediction enters that phase within 10 s."""
    starts_ms, guesses = predicted.starts_ms[1:], predicted.classes[1:]
    found = [
        np.any(np.abs(starts_ms[guesses == phase] - start_ms) <= TOLERANCE_MS)
        for start_ms, phase in zip(truth.starts_ms[1:], truth.classes[1:], strict=True)
    ]
    return np.array(found, dtype=bool)


def midpoints_found(truth: Segments, predicted: Segments) -> NDArray[np.bool_]:
    """For each true segment, whether the prediction is right at its middle."""
    return np.asarray(predicted.class_at((truth.starts_ms + truth.ends_ms) // 2) == truth.classes)
