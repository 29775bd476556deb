"""The share of `add` that goes into knowing recordings by their pictures, in CPU time.

python -m benchmarks.recognising FOLDER_OR_FILE...
"""

import sys
import tempfile
import time
from pathlib import Path

from trocar import Library
from trocar.library.intake.relinking import changed_and_moved, save_hashes
from trocar.store import Source


def main(paths: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        library = Library(Path(scratch, "library"))
        library.init()
        started_s = time.process_time()
        library.add(paths)
        adding_s, store = time.process_time() - started_s, library.store
        started_s = time.process_time()
        for case in library.cases():  # once more, all that `add` does for this
            save_hashes(store, case, [case.duration_s])
            list(changed_and_moved(store, {Source(Path("new"), 0, 0, ""): case.duration_s}))
        own_s = time.process_time() - started_s
        minutes = sum(case.duration_s for case in library.cases()) / 60
    print(
        f"{minutes:.1f} min: add {adding_s:.2f} s, of which {own_s:.3f} s ({own_s / adding_s:.2%})"
    )


if __name__ == "__main__":
    main(sys.argv[1:])
