"""A vector for each of a case's times."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray


class _Pair(NamedTuple):
    times_s: NDArray[np.float64]
    values: NDArray[np.floating[Any]]


class TimeSeries(_Pair):
    """Unpacks to `times_s, values`. The first axis of `values` follows the times.

    Where its columns have names, as those of probabilities do, they are `labels`.
    """

    labels: tuple[str, ...] = ()

    def labelled(self, labels: Sequence[str]) -> Self:
        series = type(self)(*self)
        series.labels = tuple(labels)
        return series

    def to_rows(self) -> Iterator[dict[Any, float]]:
        """A row for each time, with a column for each label, or else numbered ones."""
        for time_s, vector in zip(self.times_s.tolist(), self.values, strict=True):
            names = self.labels or range(vector.size)
            yield {"time_s": time_s} | dict(zip(names, vector.ravel().tolist(), strict=True))
