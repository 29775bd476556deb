"""Scores over the seeds of a repeated training."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields, is_dataclass, replace
from typing import Any, TypeVar, cast

from trocar.metrics.scores import Spread

Scores = TypeVar("Scores")


def mean_scores(runs: Sequence[Scores]) -> Scores:
    """Scores of the same shape, in which each figure is its mean over the runs."""
    return runs[0] if len(runs) == 1 else cast(Scores, _mean(runs))


def spreads(runs: Sequence[Mapping[str, float]]) -> dict[str, Spread]:
    """Each figure's mean and sample standard deviation over the runs."""
    return {name: Spread.of(run[name] for run in runs) for name in runs[0]}


def spreads_to_dict(by_name: Mapping[str, Spread]) -> dict[str, dict[str, float | None]]:
    """Ready for JSON: what is undefined, such as the deviation of one run, is None."""
    return {
        name: {part: None if math.isnan(value) else value for part, value in asdict(one).items()}
        for name, one in by_name.items()
    }


def _mean(values: Sequence[Any]) -> Any:
    first = values[0]
    if is_dataclass(first) and not isinstance(first, type):
        names = [one.name for one in fields(first)]
        return replace(first, **{k: _mean([getattr(one, k) for one in values]) for k in names})
    if isinstance(first, Mapping):
        # A confusion matrix has a column for a phase only if some run has a use for it.
        keys = dict.fromkeys(key for one in values for key in one)
        return {key: _mean([one.get(key, 0.0) for one in values]) for key in keys}
    if isinstance(first, str):
        return first
    mean = Spread.of(values).mean
    return round(mean) if isinstance(first, int) else mean
