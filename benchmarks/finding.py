"""Times `find` in 1,000 hours of made-up labels, through Python, HTTP and the command line.

    python -m benchmarks.finding FOLDER [--cases 1334]

The first run fills the folder. Each case lasts 45 minutes, and has seven phases, a note and 200
stretches of tools. A warm time is the median of five, after one call that is not counted.
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median
from unittest.mock import patch

import numpy as np

from benchmarks.cohort import USUAL_S
from benchmarks.search_synthetic import made_up_footage
from tests.serving import client_of, serving
from trocar import Library, Span
from trocar.store import outside
from trocar.workflows import CHOLEC80_PHASES

DURATION_S = 2700
WHOLE = {"left": 0, "top": 0, "right": 1, "bottom": 1}
TOOLS = {"Grasper": 80, "Hook": 60, "Bipolar": 20, "Irrigator": 20, "Clipper": 12, "Scissors": 8}
NAMES = ("clipping", "clip", "grasper", "critical view", "nothing")


def fill(library: Library, cases: int) -> None:
    library.init()
    store, chance = library.store, np.random.default_rng(0)
    with store.catalogue.writing():
        for number in range(cases):
            footage = made_up_footage(name := f"operation-{number}", DURATION_S)
            case = store.cases.insert(name, replace(footage, picture_area=WHOLE), [])
            outside.write_survey(store, case, outside.Survey(0.02, [[600, 650]]), outline=[])
            ends_s = np.cumsum([0, *USUAL_S * chance.lognormal(0, 0.5, len(USUAL_S))])
            edges_s = pairwise((ends_s / ends_s[-1] * DURATION_S).round(1).tolist())
            phases = zip(edges_s, CHOLEC80_PHASES, strict=True)
            library.set_labels(case, [Span(*edges, phase) for edges, phase in phases])
            tools = []
            for tool, count in TOOLS.items():
                times_s = np.sort(chance.choice(DURATION_S, 2 * count, replace=False))
                tools += [Span(*pair, tool) for pair in times_s.reshape(-1, 2).tolist()]
            library.set_labels(case, tools, track="tools")
            library.set_fields(case, {"surgeon": f"S{number % 10}"})
            library.add_note(case, time=900, text=f"Critical view in {number}", shared=True)


def timed(job: Callable[[], object]) -> tuple[float, float]:
    """Milliseconds on the clock, and of this process's CPU."""
    began, began_cpu = time.perf_counter(), time.process_time()
    job()
    return 1000 * (time.perf_counter() - began), 1000 * (time.process_time() - began_cpu)


def show(name: str, job: Callable[[], object]) -> None:
    first, *rest = (timed(job) for _ in range(6))
    warm = [median(column) for column in zip(*rest, strict=True)]
    print(f"{name:44}{first[0]:9.0f}{first[1]:9.0f}{warm[0]:9.1f}{warm[1]:9.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cases", type=int, default=1334)
    arguments = parser.parse_args()
    if not Library(arguments.folder).exists:
        fill(Library(arguments.folder), arguments.cases)
    library = Library(arguments.folder)

    print(f"{'Milliseconds':44}{'First':>9}{'CPU':>9}{'Warm':>9}{'CPU':>9}")
    for name in NAMES:
        show(f"find({name!r})", partial(library.find, name))
    show("find('clip') for one surgeon", partial(library.find, "clip", fields={"surgeon": "S3"}))
    idle = patch("trocar.jobs.surveyor.Surveyor._waiting", return_value=[])  # there is no video
    with idle, serving(library) as server, client_of(server.owner_url) as client:
        for name in NAMES:
            path = f"/api/find?name={name}&limit=48"
            show(path, lambda path=path: client.get(path).raise_for_status())
    print("Hits:", {name: len(library.find(name)) for name in NAMES})
    command = [sys.executable, "-m", "trocar", "find", "clipping", "--library", library.path]
    taken_ms, _ = timed(lambda: subprocess.run(command, check=True, capture_output=True))
    print(f"trocar find clipping, in a new process: {taken_ms:.0f}")


if __name__ == "__main__":
    main()
