"""Scores of whole segments, which punish the flicker that accuracy overlooks."""

from collections.abc import Iterable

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


def segmental_f1(truth: Segments, predicted: Segments, overlaps: Iterable[int]) -> dict[int, float]:
    """Lea et al.'s F1, by least overlap in percent.

    Each prediction may claim the true segment that it overlaps best.
    """
    if not (len(truth) and len(predicted)):
        return dict.fromkeys(overlaps, 0.0 if len(truth) or len(predicted) else 100.0)
    # Two segments that overlap do so from where one of them starts.
    starts_ms = np.concatenate([truth.starts_ms, predicted.starts_ms])
    true, guess = truth.index_at(starts_ms), predicted.index_at(starts_ms)
    starts = np.sort([truth.starts_ms[true], predicted.starts_ms[guess]], axis=0)
    ends = np.sort([truth.ends_ms[true], predicted.ends_ms[guess]], axis=0)
    shares = (ends[0] - starts[1]) / (ends[1] - starts[0])
    shares *= truth.classes[true] == predicted.classes[guess]
    guess %= len(predicted)
    ranked = np.lexsort((true, -shares, guess))
    best = ranked[np.diff(guess[ranked], prepend=-1) > 0]
    segments = len(truth) + len(predicted)
    return {
        least: 200 * len(set(true[best][shares[best] >= least / 100] % len(truth))) / segments
        for least in overlaps
    }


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
