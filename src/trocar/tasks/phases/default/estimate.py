"""Which held-out operations an estimate counts, and how much."""

from collections.abc import Sequence

import numpy as np

from trocar.metrics import score_phases
from trocar.timeline import Timeline

_WHOLE_SHARE = 0.25  # of the labelled time of a typical operation


def are_whole(labels: Sequence[Timeline]) -> list[bool]:
    """Which are labelled operations, rather than clips or a few corrections.

    The typical one holds the middle second of all labelled time, so no number of clips moves it.
    """
    lengths_s = _labelled_s(labels)
    ranked_s = np.sort(lengths_s)
    typical_s = ranked_s[ranked_s.cumsum().searchsorted(ranked_s.sum() / 2)] if labels else 0
    return [length_s >= _WHOLE_SHARE * typical_s for length_s in lengths_s]


def weighted_scores(truth: Sequence[Timeline], predicted: Sequence[Timeline]) -> dict[str, float]:
    """Accuracy and Jaccard in percent, each operation weighted by its labelled time."""
    scores = [score_phases(*pair) for pair in zip(truth, predicted, strict=True)]
    pairs = [(one.accuracy, one.jaccard) for one in scores]
    accuracy, jaccard = np.average(pairs, 0, _labelled_s(truth)).round(1).tolist()
    return {"accuracy": accuracy, "jaccard": jaccard}


def _labelled_s(labels: Sequence[Timeline]) -> list[float]:
    return [sum(span.duration_s for span in timeline) for timeline in labels]
