"""A whole `trocar add` of one case into 1,000 hours, beside the same into an empty library.

python -m benchmarks.sizes_adding SEED    # the folder of benchmarks.phases_cost

Both libraries have the same trained models. The case is removed again after each run.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

from benchmarks.indexing import TROCAR, measure
from benchmarks.indexing_footage import footage
from benchmarks.sizes import prepare
from benchmarks.sizes_library import linked_copy

RUNS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=Path)
    parser.add_argument("--cases", type=int, default=1334)
    options = parser.parse_args()
    folder, names = prepare(options.seed.absolute(), options.cases)
    large = linked_copy(folder / "library", folder / "copy")
    empty = linked_copy(options.seed / "library", folder / "empty")
    for case in empty.cases():
        empty.remove(case.name, with_labels=True)

    ten_minutes = footage("1080p", 10, Path(tempfile.gettempdir(), "trocar-footage"))
    for recording in (ten_minutes, names["recording"]):
        times_s = {empty: [], large: []}
        for _ in range(RUNS):
            for library, its_times_s in times_s.items():
                command = [*TROCAR, "add", recording, "--case", "new", "--library", library.path]
                its_times_s.append(measure(command).seconds)
                library.remove("new")
        into_empty_s, into_large_s = map(statistics.median, times_s.values())
        print(
            f"{recording.name}: {into_empty_s:.2f} s into none, {into_large_s:.2f} s into "
            f"{options.cases:,} cases: {into_large_s / into_empty_s - 1:+.1%}"
        )


if __name__ == "__main__":
    main()
