"""What the benchmarks of the paper recipes share: the data, and trials run side by side.

Each trial's result is kept in `--folder`, so a run can be stopped and taken up again, and tables
are printed from whatever is finished. With a GPU the recipes run the papers' whole schedules.
"""

import argparse
import hashlib
import multiprocessing
import pickle
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.search_footage import public_library
from trocar.cli.terminal import showing_progress
from trocar.encoder import stock_encoder
from trocar.encoder.runtime import has_gpu
from trocar.files import atomically
from trocar.library.modelling.operations import operations
from trocar.timeline import PHASE_TRACK
from trocar.training import Operation, Run
from trocar.training.splits import Fold, fixed_split

RATES_HZ = {"cholec": 1, "suturing": 5, "tools": 1}


@dataclass(frozen=True)
class Trial:
    dataset: str
    fold: int
    seed: int
    variant: str
    recipe: str
    settings: Mapping[str, str]

    def file(self, folder: Path) -> Path:
        what = self.dataset, self.fold, self.seed, self.recipe, sorted(self.settings.items())
        device = " on a GPU" if has_gpu() else ""  # which decides what weights=auto trains
        return folder / "results" / hashlib.sha256(f"{what}{device}".encode()).hexdigest()[:16]


CarryOut = Callable[[Trial, Path, Run], Any]


def parse(description: str | None, tables: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("table", choices=tables)
    parser.add_argument("--folder", type=Path, required=True, help="for libraries and results")
    parser.add_argument("--set", nargs="*", default=[], metavar="KEY=VALUE", help="of every row")
    parser.add_argument("--only", nargs="*", metavar="ROW")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--workers", type=int, default=1, help="0 prints what is finished")
    arguments = parser.parse_args()
    arguments.set = settings(" ".join(arguments.set))
    return arguments


def settings(text: str) -> dict[str, str]:
    return dict(pair.split("=") for pair in text.split())


def run_trials(
    trials: Sequence[Trial], carry_out: CarryOut, arguments: argparse.Namespace
) -> Iterator[tuple[Trial, Any]]:
    """The finished trials with their results. One fold's variants share a process and its work."""
    trials = [trial for trial in trials if not arguments.only or trial.variant in arguments.only]
    folder = arguments.folder
    waiting = [trial for trial in trials if not trial.file(folder).exists()]
    if waiting and arguments.workers:
        if (dataset := waiting[0].dataset) != "tools":
            filmed(dataset, folder)  # indexed once, before any worker starts
        (folder / "results").mkdir(parents=True, exist_ok=True)
        by_fold = len({trial.fold for trial in trials}) > 1
        jobs: dict[object, list[Trial]] = {}
        for number, trial in enumerate(waiting):
            jobs.setdefault((trial.seed, trial.fold) if by_fold else number, []).append(trial)
        with ProcessPoolExecutor(arguments.workers, multiprocessing.get_context("spawn")) as pool:
            list(pool.map(partial(_run_job, carry_out, folder), jobs.values()))
    for trial in trials:
        if trial.file(folder).exists():
            yield trial, pickle.loads(trial.file(folder).read_bytes())


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        cells = [f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row]
        print("|", " | ".join(cells), "|")


def mean_and_range(values: Sequence[float]) -> str:
    over_seeds = f" ({min(values):.1f}-{max(values):.1f})" if len(values) > 1 else ""
    return f"{np.mean(values):.1f}{over_seeds}"


@cache
def filmed(dataset: str, folder: Path) -> list[Operation]:
    """The operations of "cholec" or "suturing". Their library keeps each encoder's features."""
    store = public_library(dataset, folder).store
    return [
        replace(
            one,
            tracks={PHASE_TRACK: one.phases},
            fields={"surgeon": one.name.split("_")[1][0]} if dataset == "suturing" else {},
        )
        for one in sorted(operations(store, store.cases), key=lambda one: one.name)
    ]


def surgeons_split(folder: Path) -> Fold:
    """Suturing, trained on surgeons B to E and tested on F to I."""
    return fixed_split(filmed("suturing", folder), test=["Suturing_[F-I]*"])


def _run_job(carry_out: CarryOut, folder: Path, trials: list[Trial]) -> None:
    for trial in trials:
        began = time.monotonic()
        with showing_progress() as progress:
            rate_hz = RATES_HZ[trial.dataset]
            run = Run(folder / "work", stock_encoder(), rate_hz, trial.seed, progress)
            _save(carry_out(trial, folder, run), trial.file(folder))
        what = f"{trial.dataset}, {trial.variant}, fold {trial.fold}, seed {trial.seed}"
        print(f"{what}: {time.monotonic() - began:.0f} s", file=sys.stderr, flush=True)


def _save(value: object, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with atomically(file) as draft:
        draft.write_bytes(pickle.dumps(value))
