"""Ranking: an approximate scan of the codes, exact rescoring, then non-maximum suppression.

A window's score is the cosine between the query and the mean of its steps' descriptors.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, groupby, islice, pairwise

import numpy as np

from trocar.cores import core_count
from trocar.index.codes import BLOCK_STEPS
from trocar.index.scope import Scope, WindowFilter, places
from trocar.index.shard import CodedQuery, Described, Runs, Shard, slack_steps
from trocar.index.steps import Counts, Vectors, sliding_sums, steps_between, unit

_FIRST_CANDIDATES = 384
_CANDIDATES_A_HIT = 16
_MOST_GROWTH = 16
_LEAST_GAP_S, _MOST_GAP_S = 5.0, 60.0
_WEIGHT_OF_WRONG = 0.5
_CACHED_VALUES = 100_000
_NO_THRESHOLD = float(np.finfo(np.float32).min)  # only filtered-out blocks score lower


@dataclass(frozen=True, slots=True)
class Match:
    """A window of a case, with its score."""

    case_id: int
    start_s: float
    end_s: float
    score: float


def gap_s(length_s: float) -> float:
    """How far apart two hits of one case must lie to count as different moments."""
    return min(max(length_s, _LEAST_GAP_S), _MOST_GAP_S)


def describe_moment(case: Described, *, start_s: float, end_s: float, step_s: float) -> Vectors:
    steps = steps_between(start_s, end_s, step_s, count=case.steps)
    rows = case.read("descriptors", [(steps.start, steps.stop)])
    return unit(rows.mean(axis=0, dtype=np.float32))


def refined(query: Vectors, *, right: Sequence[Vectors], wrong: Sequence[Vectors]) -> Vectors:
    """Rocchio's feedback: towards the moments marked right, and away from those marked wrong."""
    towards = np.mean([query, *right], axis=0)
    return unit(towards - _WEIGHT_OF_WRONG * np.mean(wrong, axis=0) if wrong else towards)


def rank(
    shards: Sequence[Shard],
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
    if not shards:
        return []
    steps = max(1, round(length_s / step_s))
    by_shard = scan(shards, query, steps=steps, step_s=step_s, scope=scope)
    window_filter = WindowFilter(scope, length_s=steps * step_s)

    count = max(_FIRST_CANDIDATES, _CANDIDATES_A_HIT * top)
    count = round(count * max(BLOCK_STEPS / steps, 1) ** 0.5)  # short windows need more
    enough = _MOST_GROWTH * count
    while True:
        blocks, threshold = _best_blocks(by_shard, count)
        if not any(map(len, blocks)):
            return [first] if first else []
        windows = _Windows(_runs(shards, blocks, steps), query, steps=steps, step_s=step_s)
        matches = windows.best(window_filter, top=top, per_case=per_case or top, first=first)
        # A last hit that scores below the threshold may have been beaten by a block that missed it.
        # But where all look alike, as on a blank screen, one hit is as good as another.
        if threshold == _NO_THRESHOLD or (
            len(matches) == top and (matches[-1].score >= threshold or count >= enough)
        ):
            return matches
        count *= 4


def scan(
    shards: Sequence[Shard], query: Vectors, *, steps: int, step_s: float, scope: Scope
) -> list[Vectors]:
    """For each shard, the approximate score of every block."""
    window_filter = WindowFilter(
        scope, length_s=steps * step_s, slack_s=slack_steps(steps) * step_s
    )
    coded = CodedQuery.of(query)
    with ThreadPoolExecutor(min(core_count(), 8)) as pool:
        products = list(pool.map(lambda shard: shard.products(coded), shards))
    return [
        shard.estimate(its_products, steps=steps, scope=scope, window_filter=window_filter)
        for shard, its_products in zip(shards, products, strict=True)
    ]


def _best_blocks(by_shard: Sequence[Vectors], count: int) -> tuple[list[Counts], float]:
    """The `count` best blocks, by shard, and the lowest score among them."""

    def nth_best(parts: Sequence[Vectors]) -> float:
        every = np.concatenate(parts)
        return (
            max(np.partition(every, -count)[-count], _NO_THRESHOLD)
            if count < len(every)
            else _NO_THRESHOLD
        )

    # A subsample's threshold is a lower bound on the true one, and discards most blocks cheaply.
    floor = nth_best([part[::16] for part in by_shard])
    blocks = [np.flatnonzero(part >= floor) for part in by_shard]
    estimates = [part[some] for part, some in zip(by_shard, blocks, strict=True)]
    threshold = max(nth_best(estimates), floor)
    return [some[its >= threshold] for some, its in zip(blocks, estimates, strict=True)], threshold


def _runs(shards: Sequence[Shard], chosen: Sequence[Counts], steps: int) -> Runs:
    by_shard = [
        shard.runs(blocks, steps=steps)
        for shard, blocks in zip(shards, chosen, strict=True)
        if len(blocks)
    ]
    return Runs(*map(np.concatenate, zip(*by_shard, strict=True)))


def _cosines(runs: Runs, lengths: Counts, query: Vectors) -> Iterator[Vectors]:
    """The score of each window, from a few runs at a time: as many as stay in a core's cache."""
    ends = runs.stops - 1 + lengths
    offsets = np.cumsum(ends - runs.firsts) - (ends - runs.firsts)
    batches = offsets // (_CACHED_VALUES // len(query))
    breaks = 1 + np.flatnonzero((np.diff(batches) != 0) | (np.diff(lengths) != 0))
    rows_of_runs = list(zip(runs.firsts.tolist(), ends.tolist(), strict=True))
    for first, stop in pairwise([0, *breaks.tolist(), len(lengths)]):
        by_case = groupby(range(first, stop), key=runs.cases.__getitem__)
        read = [case.read("descriptors", [rows_of_runs[at] for at in own]) for case, own in by_case]
        sums = sliding_sums(np.concatenate(read, dtype=np.float32), lengths[first])
        scores = np.vecdot(sums, query) / np.sqrt(np.vecdot(sums, sums) + 1)
        sizes = runs.stops[first:stop] - runs.firsts[first:stop]
        yield scores[_ranges(offsets[first:stop] - offsets[first], sizes)]


def _ranges(firsts: Counts, sizes: Counts) -> Counts:
    """The concatenation of range(first, first + size) for each pair."""
    stops = np.cumsum(sizes)
    numbers: Counts = np.arange(stops[-1]) + np.repeat(firsts + sizes - stops, sizes)
    return numbers


class _Windows:
    """The candidate windows of some runs, sorted by place, with their exact scores."""

    def __init__(self, runs: Runs, query: Vectors, *, steps: int, step_s: float) -> None:
        sizes = runs.stops - runs.firsts
        lengths = np.minimum([case.steps for case in runs.cases], steps)
        self._scores = np.concatenate(list(_cosines(runs, lengths, query)))
        firsts, lengths = _ranges(runs.firsts, sizes), np.repeat(lengths, sizes)
        self._case_ids = np.repeat([case.id for case in runs.cases], sizes)
        self._starts_s = firsts * step_s
        durations_s = np.repeat([case.duration_s for case in runs.cases], sizes)
        self._ends_s = np.minimum((firsts + lengths) * step_s, durations_s)
        self._middles = places(self._case_ids, (firsts + lengths / 2) * step_s)
        self._reach_s = steps * step_s / 2 + gap_s(steps * step_s) - step_s / 100

    def best(
        self, window_filter: WindowFilter, *, top: int, per_case: int, first: Match | None
    ) -> list[Match]:
        """Greedy non-maximum suppression: take the best window, drop its neighbours, repeat."""
        matches: list[Match] = []
        taken: Counter[int] = Counter()
        passing = window_filter.passes(
            len(self._scores), self._middles.searchsorted, case_ids=self._case_ids
        )
        free = np.where(passing, self._scores, -np.inf)

        def by_score() -> Iterator[Match]:
            while free[at := free.argmax()] > -np.inf:
                yield self._match(at)

        for match in islice(chain([first] if first else [], by_score()), top):
            matches.append(match)
            taken[match.case_id] += 1
            if taken[match.case_id] == per_case:
                near = self._case_ids.searchsorted([match.case_id, match.case_id + 1])
            else:
                bounds_s = [match.start_s - self._reach_s, match.end_s + self._reach_s]
                near = self._middles.searchsorted(places(match.case_id, bounds_s))
            free[slice(*near)] = -np.inf
        return matches

    def _match(self, at: np.intp) -> Match:
        start_s, end_s = float(self._starts_s[at]), float(self._ends_s[at])
        return Match(int(self._case_ids[at]), start_s, end_s, float(self._scores[at]))
