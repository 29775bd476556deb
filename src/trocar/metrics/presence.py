"""Scores of one label that is present or absent at each moment, in percent."""

import numpy as np
from numpy.typing import ArrayLike

from trocar.metrics.rankings import average_precision


def ranked_precision(scores: ArrayLike, present: ArrayLike) -> float:
    """Average precision, with the moments ranked by score. Ties count against the model."""
    present = np.asarray(present, bool)
    return average_precision(present[np.lexsort((present, -np.asarray(scores)))])


def f1(said: ArrayLike, present: ArrayLike) -> float:
    said, present = np.asarray(said, bool), np.asarray(present, bool)
    return 200 * int((said & present).sum()) / max(int(said.sum() + present.sum()), 1)
