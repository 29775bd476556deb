"""Scores of one label that is present or absent at each moment, in percent."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from trocar.metrics.rankings import average_precision


def ranked_precision(scores: ArrayLike, present: ArrayLike) -> float:
    """Average precision, with the moments ranked by score. Ties count against the model."""
    present = np.asarray(present, bool)
    return average_precision(present[np.lexsort((present, -np.asarray(scores)))])


def per_class_ap(
    classes: ArrayLike, scores: ArrayLike, *, labels: Sequence[str]
) -> dict[str, float]:
    """Each label's `ranked_precision`, from each frame's class and (frame, label) scores.

    A class is an index into `labels`. Frames with a negative one are unlabelled, and left out.
    """
    classes, scores = np.asarray(classes), np.asarray(scores)
    known = classes >= 0
    return {
        label: ranked_precision(scores[known, index], classes[known] == index)
        for index, label in enumerate(labels)
    }


def f1(said: ArrayLike, present: ArrayLike) -> float:
    said, present = np.asarray(said, bool), np.asarray(present, bool)
    return 200 * int((said & present).sum()) / max(int(said.sum() + present.sum()), 1)
