"""From a query to distinct moments: scan the codes, then score the best windows exactly.

A window's score is the cosine between the query and the mean of its steps' descriptors.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trocar.cores import core_count
from trocar.retrieval.describing import BLOCK_STEPS
from trocar.retrieval.scope import Scope, Sieve, places
from trocar.retrieval.shelf import RUN_WINDOWS, Described, Run, Shelf, slack_steps
from trocar.retrieval.steps import Vectors, steps_between, unit

_FIRST_CANDIDATES = 384
_CANDIDATES_A_HIT = 16
_LEAST_GAP_S, _MOST_GAP_S = 5.0, 60.0
_WEIGHT_OF_WRONG = 0.5


@dataclass(frozen=True, slots=True)
class Match:
    case_id: int
    start_s: float
    end_s: float
    score: float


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
    by_shelf = scan(shelves, query, steps=steps, step_s=step_s, scope=scope)
    estimates = np.concatenate([part[part > -np.inf] for part in by_shelf])
    possible = len(estimates)
    sieve = Sieve(scope, length_s=steps * step_s)

    count = max(_FIRST_CANDIDATES, _CANDIDATES_A_HIT * top)
    count = round(count * max(BLOCK_STEPS / steps, 1) ** 0.5)  # a block says less of a part of it
    while possible:
        count = min(count, possible)
        cut = np.partition(estimates, -count)[-count]
        runs = _runs(shelves, (part >= cut for part in by_shelf), steps)
        windows = _Windows(runs, query, steps=steps, step_s=step_s)
        matches = windows.best(sieve, top=top, per_case=per_case or top, first=first)
        # A last hit that scores below the cut may have been beaten by a block that missed it.
        if count == possible or (len(matches) == top and matches[-1].score >= cut):
            return matches
        count *= 4
    return [first] if first else []


def scan(
    shelves: Sequence[Shelf], query: Vectors, *, steps: int, step_s: float, scope: Scope
) -> list[Vectors]:
    """By shelf, an estimate for every block."""
    sieve = Sieve(scope, length_s=steps * step_s, slack_s=slack_steps(steps) * step_s)
    with ThreadPoolExecutor(min(core_count(), 8)) as pool:
        return list(
            pool.map(lambda s: s.estimate(query, steps=steps, scope=scope, sieve=sieve), shelves)
        )


def _runs(shelves: Sequence[Shelf], chosen: Iterable[NDArray[np.bool_]], steps: int) -> list[Run]:
    return [
        run
        for shelf, blocks in zip(shelves, map(np.flatnonzero, chosen), strict=True)
        for run in shelf.runs(blocks, steps=steps)
    ]


def _cosines(runs: Sequence[Run], query: Vectors, *, steps: int) -> Iterator[Vectors]:
    # Row i of the band adds up the window that begins at step i.
    lags = np.arange(RUN_WINDOWS - 1 + steps) - np.arange(RUN_WINDOWS)[:, None]
    band = ((lags >= 0) & (lags < steps)).astype(np.float32)
    for run in runs:
        rows = run.case.read("descriptors", run.first, min(run.stop - 1 + steps, run.case.steps))
        sums = band[: run.stop - run.first, : len(rows)] @ rows.astype(np.float32)
        yield sums @ query / np.sqrt(np.vecdot(sums, sums) + 1)


class _Windows:
    """Every window of some runs, in order of place, with its exact score."""

    def __init__(self, runs: Sequence[Run], query: Vectors, *, steps: int, step_s: float) -> None:
        scores = list(_cosines(runs, query, steps=steps))
        sizes = np.array([len(each) for each in scores])

        def each(by_run: Sequence[float] | NDArray[Any]) -> NDArray[Any]:
            return np.repeat(by_run, sizes)

        firsts = np.arange(sizes.sum()) + each([run.stop for run in runs] - np.cumsum(sizes))
        lengths = each([min(steps, run.case.steps) for run in runs])
        self._scores = np.concatenate(scores)
        self._case_ids = each([run.case.id for run in runs])
        self._starts_s = firsts * step_s
        durations_s = each([run.case.duration_s for run in runs])
        self._ends_s = np.minimum((firsts + lengths) * step_s, durations_s)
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
