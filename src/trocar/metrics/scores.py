"""What scoring returns. Every score is in percent, and NaN where it is undefined."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from statistics import fmean, stdev
from typing import Any, Self


@dataclass(frozen=True, slots=True)
class Spread:
    """A mean over operations, with their sample standard deviation."""

    mean: float
    sd: float

    @classmethod
    def of(cls, values: Iterable[float]) -> Self:
        defined = [float(value) for value in values if not math.isnan(value)]
        return cls(
            fmean(defined) if defined else math.nan,
            stdev(defined) if len(defined) > 1 else math.nan,
        )


@dataclass(frozen=True, slots=True)
class PhaseScores:
    """Scores of phase recognition, in percent. They sum durations, so no sampling rate enters.

    `accuracy` is the share of time that is right, as a mean over operations. `precision`, `recall`,
    `f1` and `jaccard` are taken for each operation and phase, capped at 100, and averaged over
    operations and then over phases. A phase that the truth lacks is left out. The protocol bears on
    these scores alone.

    `edit` is 100 less the Levenshtein distance between the two orders of segments, in percent of
    the longer. `segmental_f1` is Lea et al.'s F1@10, 25 and 50. Cohen's `kappa` is over all time.

    Ban et al. name three scores without a formula, so these are Trocar's reading, pooled over
    operations. `accuracy_by_length` groups true segments by their length. `transition_accuracy` is
    the share of true changes of phase that the prediction makes within 10 s. `midpoint_accuracy` is
    the share of true segments whose middle is right.
    """

    protocol: str
    accuracy: float
    precision: float
    recall: float
    f1: float  # the mean of the phases' F1
    f1_ban: float  # the harmonic mean of `precision` and `recall`, as Ban et al. report it
    jaccard: float
    edit: float
    segmental_f1: dict[int, float]  # by least overlap, in percent
    accuracy_by_length: dict[str, float]
    transition_accuracy: float
    midpoint_accuracy: float
    kappa: float
    true_segments: int
    predicted_segments: int
    sd: dict[str, float]  # of each column of `operations`
    phases: dict[str, dict[str, Spread]]  # phase, then metric
    operations: dict[str, dict[str, float]]  # operation, then metric
    confusion_s: dict[str, dict[str, float]]  # true phase, then predicted; "" is no prediction

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON: an undefined score is None."""
        return {name: _without_nan(value) for name, value in asdict(self).items()}


@dataclass(frozen=True, slots=True)
class Difference:
    """How far one model is ahead of another, with a 95% interval over operations."""

    mean: float
    low: float
    high: float


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(inner) for key, inner in value.items()}
    return None if isinstance(value, float) and math.isnan(value) else value
