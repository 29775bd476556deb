"""Scores of search results, in percent. A ranking says of each hit, best first, if it is right."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trocar.errors import UsageError


@dataclass(frozen=True, slots=True)
class RankingScores:
    """Scores of search, in percent.

    `map` is the mean average precision over whole rankings. `map_over_classes` is the mean of
    `per_class_ap`, so that long phases do not outweigh short ones. `precision_at` gives, for each
    k, the share of the first k hits that are right.
    """

    map: float  # over queries
    map_kumar: float  # each ranking cut at its number of relevant items (their eq. 16)
    map_over_classes: float
    per_class_ap: dict[str, float]
    precision_at: dict[int, float]
    queries: int

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def average_precision(relevant: ArrayLike, *, kumar: bool = False) -> float:
    """The mean precision at the relevant items of a whole ranking; NaN if there are none.

    With `kumar`, an item ranked below the number of relevant items adds nothing.
    """
    ranks = np.flatnonzero(relevant) + 1
    if not len(ranks):
        return float("nan")
    precisions = np.arange(1, len(ranks) + 1) / ranks
    return (
        100
        * float(precisions[ranks <= len(ranks)].sum() if kumar else precisions.sum())
        / len(ranks)
    )


def precision_at(relevant: ArrayLike, *, k: int) -> float:
    """The share of the first `k` places that hold a relevant item; an empty place is wrong."""
    if k < 1:
        raise UsageError(f"k must be 1 or more, not {k}")
    return 100 * int(np.count_nonzero(np.asarray(relevant)[:k])) / k


def score_rankings(
    rankings: Iterable[ArrayLike], *, labels: Iterable[str], ks: Sequence[int] = (1, 5, 10)
) -> RankingScores:
    """Score one ranking a query; `labels` are the queries' classes.

    A query with no relevant item has no average precision, and is left out.
    """
    by_class: dict[str, list[float]] = {}
    cut, precisions = [], []
    for relevant, label in zip(rankings, labels, strict=True):
        if np.any(relevant):
            by_class.setdefault(str(label), []).append(average_precision(relevant))
            cut.append(average_precision(relevant, kumar=True))
            precisions.append([precision_at(relevant, k=k) for k in ks])
    if not by_class:
        raise UsageError(
            "no query has a relevant item in its ranking, so there is nothing to score"
        )
    per_class_ap = {label: fmean(values) for label, values in sorted(by_class.items())}
    return RankingScores(
        map=fmean(value for values in by_class.values() for value in values),
        map_kumar=fmean(cut),
        map_over_classes=fmean(per_class_ap.values()),
        per_class_ap=per_class_ap,
        precision_at=dict(zip(ks, np.mean(precisions, axis=0).tolist(), strict=True)),
        queries=len(cut),
    )
