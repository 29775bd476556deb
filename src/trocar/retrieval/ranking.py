"""From a query to distinct moments: scan the codes, then score the best windows exactly.

A window's score is the mean, over its steps, of the query's dot product with the descriptor.
"""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from trocar.encoder.runtime import core_count
from trocar.retrieval.describing import BLOCK_STEPS, FIXED_POINT
from trocar.retrieval.scope import Scope, Sieve, places
from trocar.retrieval.shelf import Described, Shelf
from trocar.retrieval.steps import Times, Vectors, steps_between, unit

_FIRST_CANDIDATES = 512
_CANDIDATES_A_HIT = 16
_LEAST_GAP_S, _MOST_GAP_S = 5.0, 60.0
_WEIGHT_OF_WRONG = 0.5


@dataclass(frozen=True, slots=True)
class Match:
    case_id: int
    start_s: float
    end_s: float
    score: float


@dataclass(slots=True)
class _Run:
    """Windows of a case that begin at consecutive steps."""

    case: Described
    first: int
    stop: int


def gap_s(length_s: float) -> float:
    """How far apart two hits of one case must lie to count as different moments."""
    return min(max(length_s, _LEAST_GAP_S), _MOST_GAP_S)


def describe_moment(case: Described, *, start_s: float, end_s: float, step_s: float) -> Vectors:
    steps = steps_between(start_s, end_s, step_s, count=case.steps)
    return unit(case.read("descriptors", steps.start, steps.stop).mean(axis=0, dtype=np.float32))


def refined(query: Vectors, *, right: Sequence[Vectors], wrong: Sequence[Vectors]) -> Vectors:
    """Rocchio's feedback: towards the moments marked right, and away from those marked wrong."""
    towards = np.mean([query, *right], axis=0)
    return unit(towards - _WEIGHT_OF_WRONG * np.mean(wrong, axis=0) if wrong else towards)


def rank(
    shelves: Sequence[Shelf],
    query: Vectors,
    *,
    length_s: float,
    step_s: float,
    scope: Scope,
    top: int,
    per_case: int | None = None,
    first: Match | None = None,
) -> list[Match]:
    """The best windows of about `length_s`, or whole cases where those are shorter.

    A match that is given as `first` leads the list, and the others keep their distance from it.
    """
    if not shelves:
        return []
    steps = max(1, round(length_s / step_s))
    coarse = Sieve(scope, length_s=steps * step_s, slack_s=(BLOCK_STEPS / 2 + 1) * step_s)
    with ThreadPoolExecutor(min(core_count(), 8)) as pool:
        by_shelf = list(
            pool.map(lambda s: s.estimate(query, steps=steps, scope=scope, sieve=coarse), shelves)
        )
    estimates = np.concatenate(by_shelf)
    origins = np.cumsum([0, *map(len, by_shelf)])
    possible = int(np.count_nonzero(estimates > -np.inf))
    sieve = Sieve(scope, length_s=steps * step_s)

    count = max(_FIRST_CANDIDATES, _CANDIDATES_A_HIT * top)
    while possible:
        count = min(count, possible)
        cut = np.partition(estimates, -count)[-count]
        runs = _runs(shelves, np.flatnonzero(estimates >= cut), origins=origins, steps=steps)
        windows = _Windows(runs, query, steps=steps, step_s=step_s)
        matches = windows.best(sieve, top=top, per_case=per_case or top, first=first)
        # A last hit that scores below the cut may have been beaten by a block that missed it.
        if count == possible or (len(matches) == top and matches[-1].score >= cut):
            return matches
        count *= 4
    return [first] if first else []


def _runs(
    shelves: Sequence[Shelf], blocks: NDArray[np.intp], *, origins: NDArray[np.intp], steps: int
) -> list[_Run]:
    """The windows that some blocks stand for. Runs that would read the same rows are joined."""
    runs: list[_Run] = []
    parts = np.split(blocks, blocks.searchsorted(origins[1:-1]))
    for shelf, part, origin in zip(shelves, parts, origins, strict=False):
        for case, middle in shelf.locate(part - origin) if len(part) else ():
            length = min(steps, case.steps)
            first = middle - length // 2
            stop = min(first + BLOCK_STEPS, case.steps - length + 1)
            if runs and runs[-1].case is case and first <= runs[-1].stop + length:
                runs[-1].stop = stop
            else:
                runs.append(_Run(case, max(first, 0), stop))
    return runs


class _Windows:
    """Every window of some runs, in order of place, with its exact score."""

    def __init__(self, runs: Sequence[_Run], query: Vectors, *, steps: int, step_s: float) -> None:
        sizes = np.array([run.stop - run.first for run in runs])
        lengths = np.array([min(steps, run.case.steps) for run in runs])
        products = [
            run.case.read("descriptors", run.first, run.stop - 1 + length).astype(np.float32)
            @ query
            for run, length in zip(runs, lengths.tolist(), strict=True)
        ]
        running = np.cumsum(np.concatenate([[0.0], *products])) / FIXED_POINT
        owners = np.repeat(np.arange(len(runs)), sizes)
        offsets = np.arange(len(owners)) - (np.cumsum(sizes) - sizes)[owners]
        rows = np.cumsum([0, *map(len, products)])[owners] + offsets
        lengths = lengths[owners]
        firsts = np.array([run.first for run in runs])[owners] + offsets
        durations_s = np.array([run.case.duration_s for run in runs])[owners]

        self._scores = (running[rows + lengths] - running[rows]) / lengths
        self._case_ids = np.array([run.case.id for run in runs])[owners]
        self._starts_s: Times = firsts * step_s
        self._ends_s: Times = np.minimum((firsts + lengths) * step_s, durations_s)
        self._middles = places(self._case_ids, (firsts + lengths / 2) * step_s)
        self._reach_s = steps * step_s / 2 + gap_s(steps * step_s) - step_s / 100

    def best(self, sieve: Sieve, *, top: int, per_case: int, first: Match | None) -> list[Match]:
        """The best window, then the best that is apart from it, and so on."""
        matches: list[Match] = []
        taken: Counter[int] = Counter()
        free = sieve.passes(self._middles)
        by_score = (self._match(at) for at in np.argsort(-self._scores, kind="stable") if free[at])
        for match in islice(chain([first] if first else [], by_score), top):
            matches.append(match)
            taken[match.case_id] += 1
            if taken[match.case_id] == per_case:
                near = self._case_ids.searchsorted([match.case_id, match.case_id + 1])
            else:
                bounds_s = [match.start_s - self._reach_s, match.end_s + self._reach_s]
                near = self._middles.searchsorted(places(match.case_id, bounds_s))
            free[slice(*near)] = False
        return matches

    def _match(self, at: np.intp) -> Match:
        start_s, end_s = float(self._starts_s[at]), float(self._ends_s[at])
        return Match(int(self._case_ids[at]), start_s, end_s, float(self._scores[at]))
