"""Search in a large synthetic library, beside an exact float32 scan in the same run.

    python -m benchmarks.search_scale build FOLDER    # 1,000 hours: about 4 GB of disk
    python -m benchmarks.search_scale recall FOLDER
    python -m benchmarks.search_scale time FOLDER     # needs 5 GB of memory for the exact scan

`build` takes its descriptors from the five operations under the stock model, or from the library
that `--like` names, under its model.
"""

import argparse
import resource
import statistics
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.indexing import TROCAR, measure
from benchmarks.search_footage import public_library
from benchmarks.search_synthetic import PHASES, build
from trocar import Library
from trocar.index.codes import FIXED_POINT
from trocar.index.ranking import gap_s, scan
from trocar.index.scope import Scope
from trocar.index.shard import Shard, gather_codes
from trocar.index.steps import unit
from trocar.store.index import Index

LENGTHS_S = (1, 5, 10, 20, 60)


def draw_queries(library: Library, count: int) -> list[dict]:
    chance, cases = np.random.default_rng(1), library.cases()
    cases = [case for case in cases if case.duration_s > 2 * max(LENGTHS_S)]
    return [
        {"query": case.name, "start": start, "end": start + LENGTHS_S[number % len(LENGTHS_S)]}
        for number in range(count)
        for case in [cases[chance.integers(len(cases))]]
        for start in [int(chance.integers(case.duration_s - max(LENGTHS_S)))]
    ]


def report_recall(library: Library, count: int) -> None:
    """Against every window of every case, scored in float32 with none of the product's code."""
    cases = {each.case.name: each for each in Index(library.store).snapshot().cases.values()}
    queries, privacy = draw_queries(library, count), library.privacy_of_all()
    vectors = np.array(
        [
            cases[q["query"]].read("descriptors", [(q["start"], q["end"])]).mean(axis=0)
            for q in queries
        ],
        np.float32,
    )
    best: list[list[tuple[float, str, int]]] = [[(-1, "", 0)] * 10 for _ in queries]
    for name, case in cases.items():
        running = np.cumsum(np.pad(case.read("descriptors"), ((1, 0), (0, 0))), 0, np.int32)
        for kind, length in enumerate(LENGTHS_S):
            numbers = range(kind, count, len(LENGTHS_S))
            windows = (running[length:] - running[:-length]).astype(np.float32)
            scores = unit(vectors[numbers]) @ unit(windows).T
            for span in privacy[name].hidden:
                scores[:, max(int(span.start_s) - length + 1, 0) : int(span.end_s)] = -1
            for number, row in zip(numbers, scores, strict=True):
                reach = length + int(gap_s(length))
                while (
                    name != queries[number]["query"] and row.max(initial=-1) > best[number][-1][0]
                ):
                    start = int(row.argmax())
                    best[number] = sorted([*best[number], (row[start], name, start)])[::-1][:10]
                    row[max(start - reach + 1, 0) : start + reach] = -1
    recalls = np.array(
        [
            len({(h.case, h.start_s) for h in library.search(**query)} & {e[1:] for e in exact})
            / 10
            for query, exact in zip(queries, best, strict=True)
        ]
    )
    by_length = recalls.reshape(-1, len(LENGTHS_S)).mean(axis=0)
    print(f"recall@10 {recalls.mean():.3f};", dict(zip(LENGTHS_S, by_length.round(3).tolist())))  # noqa: B905


def timed_ms(calls: Iterable[Callable[[], object]]) -> list[float]:
    times = []
    for call in calls:
        began = time.perf_counter()
        call()
        times.append(1000 * (time.perf_counter() - began))
    return times


def show(name: str, times_ms: list[float]) -> np.ndarray:
    median, high = both = np.percentile(times_ms, [50, 95])
    print(f"{name}: median {median:.1f} ms, 95th percentile {high:.1f} ms", flush=True)
    return both


def report_times(library: Library, count: int) -> None:
    snapshot = Index(library.store).snapshot()
    for case in snapshot.cases.values():
        case.read("descriptors")  # into the system's file cache
    queries = draw_queries(library, 4 * count)
    filters = {"no filter": {}, "one phase": {"phases": PHASES[2]}, "one a case": {"per_case": 1}}
    for query in queries[3 * count :]:  # warm, but no timed query has been asked before
        library.search(**query, **filters["one phase"])
    found = [
        show(name, timed_ms(partial(library.search, **q, **chosen) for q in queries[at:][:count]))
        for at, (name, chosen) in zip(range(0, 3 * count, count), filters.items(), strict=True)
    ]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"peak memory {peak / (2**20 if sys.platform == 'darwin' else 2**10):.0f} MB")

    command = [*TROCAR, "search", queries[0]["query"], "--end", "60", "--library", library.path]
    runs = [measure(command) for _ in range(5)]
    print(f"whole process: median {statistics.median(run.seconds for run in runs):.2f} s")

    vector = unit(next(iter(snapshot.cases.values())).read("descriptors")[0] / np.float32(1))
    for times in (1, 10):  # real copies, so that the larger library gains nothing from the cache
        shards = [
            Shard(shard.cases, gather_codes(shard.cases), step_s=1)
            for shard in snapshot.shards * times
        ]
        calls = [partial(scan, shards, vector, steps=20, step_s=1, scope=Scope())] * 15
        show(f"the scan alone, {times} times the library", timed_ms(calls))
    del shards, calls

    exact = np.concatenate([case.read("descriptors") for case in snapshot.cases.values()])
    exact = exact / np.float32(FIXED_POINT)
    calls = [lambda: np.argpartition(exact @ vector, -10)[-10:]] * 15
    exact_ms = show(f"exact float32 scan of {len(exact):,} x {len(vector)}", timed_ms(calls))[0]
    median, high = exact_ms / found[0]
    print(f"That is {median:.1f}x the median search, and {high:.1f}x its 95th percentile.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["build", "recall", "time"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--hours", type=float, default=1000)
    parser.add_argument("--like", type=Path)
    parser.add_argument("--rounds", type=int, default=20, help="queries of each length")
    options = parser.parse_args()
    library = Library(options.folder / "synthetic")
    if options.step == "build":
        real = Library(options.like) if options.like else public_library("cholec", options.folder)
        build(real, library.path, hours=options.hours)
    else:
        report = report_recall if options.step == "recall" else report_times
        report(library, options.rounds * len(LENGTHS_S))


if __name__ == "__main__":
    main()
