"""Outliers: cases whose durations or order of phases are unusual in their cohort."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from trocar.clock import format_time
from trocar.cohort.durations import CaseFigures

FEWEST_TO_JUDGE = 8
RARE_SHARE = 0.05
SMALLEST_RATIO = 1.5
# A difference of less than this share of a typical case matters to nobody, however rare.
_SMALLEST_SHARE = 0.02
_SD_PER_MAD = 1.4826


@dataclass(frozen=True, slots=True)
class Outlier:
    """One way in which a case is unusual.

    It is `long` or `short` if a duration lies far from the cohort's median. A phase is `missing` if
    95% of the others have it, and `rare` if at most 5% do. `order` is a change of phase that at
    most 5% of the others make.
    """

    case: str
    kind: Literal["long", "short", "missing", "rare", "order"]
    phase: str | None  # None for the whole recording; for "order", the phase entered
    text: str  # one sentence, which never holds the case's name
    model_share: float  # of the marked time that the finding rests on


@dataclass(frozen=True, slots=True)
class _Usual:
    median_s: float
    shortest_s: float
    longest_s: float


class Norms:
    """The usual durations and orders in a cohort of at least FEWEST_TO_JUDGE cases."""

    def __init__(self, cases: Sequence[CaseFigures]) -> None:
        self._count = len(cases)
        self._members = {case.case for case in cases}
        self._having = Counter(phase for case in cases for phase in case.phases_s)
        self._taking = Counter(step for case in cases for step in set(pairwise(case.order)))
        margin_s = _SMALLEST_SHARE * float(np.median([case.duration_s for case in cases]))
        self._usual = {
            phase: _usual([s for case in cases if (s := case.seconds(phase))], margin_s=margin_s)
            for phase, count in [(None, len(cases)), *self._having.items()]
            if count >= FEWEST_TO_JUDGE
        }
        self._expected = [
            phase for phase, count in self._having.items() if self._is_rare(self._count - count - 1)
        ]
        # Where the order is free, most cases take some rare step. Tukey's fence allows for that.
        lower, upper = np.percentile([len(self._rare_steps(case)) for case in cases], [25, 75])
        self._usual_rare_steps = float(upper + 1.5 * (upper - lower))

    def findings(self, case: CaseFigures) -> list[Outlier]:
        """The case may be one of the cohort or not."""
        return [*self._of_length(case), *self._of_order(case)]

    def _of_length(self, case: CaseFigures) -> Iterator[Outlier]:
        for phase in [None, *case.phases_s]:
            usual, seconds = self._usual.get(phase), case.seconds(phase)
            if usual and seconds and not usual.shortest_s <= seconds <= usual.longest_s:
                yield Outlier(
                    case.case,
                    "long" if seconds > usual.median_s else "short",
                    phase,
                    f"{phase or 'The recording'} lasts {format_time(seconds)}, "
                    f"against a median of {format_time(usual.median_s)}.",
                    case.model_share(phase) if phase else 0.0,
                )

    def _of_order(self, case: CaseFigures) -> Iterator[Outlier]:
        itself = case.case in self._members
        others = self._count - itself

        def as_in(count: int) -> str:
            return f"as in {count or 'none'} of the {others} other cases."

        missing = [
            phase
            for phase in self._expected
            if phase not in case.phases_s and self._is_rare(others - self._having[phase])
        ]
        for phase in missing:
            text = f"There is no {phase}, which {self._having[phase]} of the {others} others have."
            yield Outlier(case.case, "missing", phase, text, case.model_share())
        rare = [phase for phase in case.phases_s if self._is_rare(self._having[phase] - itself)]
        for phase in rare:
            text = f"{phase} occurs, {as_in(self._having[phase] - itself)}"
            yield Outlier(case.case, "rare", phase, text, case.model_share(phase))
        steps = self._rare_steps(case)
        for left, entered in steps if len(steps) > self._usual_rare_steps else ():
            skips = any(not self._is_rare(self._taking[left, phase]) for phase in missing)
            if not skips and left not in rare and entered not in rare:
                text = f"{entered} follows {left}, {as_in(self._taking[left, entered] - itself)}"
                share = max(case.model_share(left), case.model_share(entered))
                yield Outlier(case.case, "order", entered, text, share)

    def _rare_steps(self, case: CaseFigures) -> list[tuple[str, str]]:
        itself = case.case in self._members
        steps = dict.fromkeys(pairwise(case.order))
        return [step for step in steps if self._is_rare(self._taking[step] - itself)]

    def _is_rare(self, other_cases: int) -> bool:
        return other_cases <= RARE_SHARE * (self._count - 1)


def _usual(seconds: Sequence[float], *, margin_s: float) -> _Usual:
    """Durations are skewed, so their logarithms are judged, by median and median deviation."""
    logs = np.log(seconds)
    deviation = _SD_PER_MAD * float(np.median(np.abs(logs - np.median(logs))))
    # A deviation taken from few cases is often far too small, so the limit widens for them.
    limit = 3 + 16 / len(seconds)
    ratio = max(math.exp(limit * deviation), SMALLEST_RATIO)
    median_s = float(np.median(seconds))
    return _Usual(
        median_s,
        shortest_s=min(median_s / ratio, median_s - margin_s),
        longest_s=max(median_s * ratio, median_s + margin_s),
    )
