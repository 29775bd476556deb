"""Times label files going into and out of a library of 5,000 cases that have no recordings.

    python -m benchmarks.labels

Needs $TROCAR_DATA for Cholec80's 80 operations. The other files are made up.
"""

import os
import tempfile
import time
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.cohort import enter
from trocar import Library
from trocar.workflows import CHOLEC80_PHASES, CHOLEC80_TOOLS

CASES, TABLES, TEN_HOURS_S = 5000, 1300, 36_000


def save(file: Path, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    gap = "," if file.suffix == ".csv" else "\t"
    file.parent.mkdir(exist_ok=True)
    file.write_text("".join(gap.join(map(str, row)) + "\n" for row in [header, *rows]))


def fill(library: Library, folder: Path) -> None:
    arrays = np.load(Path(os.environ["TROCAR_DATA"]) / "cholec80/all80_tools_and_phases.npz")
    names = np.array(CHOLEC80_PHASES, dtype=object)
    for case in (f"video{number:02}" for number in range(1, 81)):
        phases, tools = names[arrays[f"{case}_phase"]], arrays[f"{case}_tools"].astype(int)
        enter(library, case, duration_s=len(phases))
        save(folder / f"80/{case}-phase.txt", ["Frame", "Phase"], enumerate(phases.repeat(25)))
        rows = ([25 * second, *row] for second, row in enumerate(tools.tolist()))
        save(folder / f"80/{case}-tool.txt", ["Frame", *CHOLEC80_TOOLS], rows)
    steps = [(f"step {step % 12}", 100 * step, 100 * step + 100) for step in range(30)]
    for number in range(CASES - 81):
        enter(library, f"op{number}", duration_s=3000)
    for number in range(TABLES):
        save(folder / f"tables/op{number}.csv", ["phase", "start", "end"], steps)
    enter(library, "long", duration_s=TEN_HOURS_S)
    phases = names[np.arange(25 * TEN_HOURS_S) * len(names) // (25 * TEN_HOURS_S)]
    save(folder / "long.txt", ["Frame", "Phase"], enumerate(phases))
    save(folder / "long.csv", ["time", "phase"], ((at / 25, p) for at, p in enumerate(phases)))
    rows = ((f"op{number}", number % 20, f"record {number}") for number in range(2 * CASES))
    save(folder / "fields.csv", ["case", "surgeon", "record"], rows)


def measure(folder: Path) -> None:
    library = Library(folder / "library")
    library.init()
    with library.store.catalogue.writing():
        fill(library, folder)

    def take_in(name: str) -> None:
        if failures := library.import_labels(folder / name).failures:
            raise SystemExit(failures[0])

    jobs = {
        "Import one table": partial(take_in, "tables/op0.csv"),
        "Import Cholec80's 160 files": partial(take_in, "80"),
        f"Import {TABLES:,} tables of 30 rows": partial(take_in, "tables"),
        "Import ten hours, a row a frame": partial(take_in, "long.txt"),
        "The same as CSV": partial(take_in, "long.csv"),
        "Import 10,000 rows of fields": partial(library.import_fields, folder / "fields.csv"),
    }
    for format in ("csv", "xlsx", "json", "vtt", "cholec80"):
        cases = [f"video{number:02}" for number in range(1, 81)] if format == "cholec80" else None
        export = partial(library.export_labels, folder / format, format=format, cases=cases)
        jobs[f"Export {'80 cases' if cases else 'all'} as {format}"] = export
        jobs[f"Import that {format}"] = partial(take_in, format)
    jobs["Back up"] = partial(library.backup, folder / "backup.zip")
    for name, job in jobs.items():
        began_s, worked_s = time.perf_counter(), time.process_time()
        job()
        took_s, worked_s = time.perf_counter() - began_s, time.process_time() - worked_s
        print(f"{name:34}{took_s:7.2f} s, {worked_s:5.2f} s of processor time", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch))
