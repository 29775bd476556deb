"""How often a re-encoded, rescaled excerpt or frame finds its source first.

    python -m benchmarks.search_sources FOLDER            # untrained
    python -m benchmarks.search_sources FOLDER --train    # after `trocar train search`

The library, at 1 Hz, holds the five operations, the full-rate clips and the action clips. A try
succeeds when the first hit starts within two indexed frames of the truth. Each is repeated with
the source's case absent, to count how often other footage is then called the same.
A source that is judged to be outside the body is never a hit, and counts as a failure.
"""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.search_footage import data, pictures, public_library, write_excerpt, write_still
from trocar import Library
from trocar.index.sources import find_source
from trocar.library.search.query import make_query
from trocar.store.index import Index

EXCERPT_S = 10
FOOTAGE = {"operations": "cholec80/videos", "full-rate": "full-rate"}
KINDS = {"excerpt": (write_excerpt, ".mp4"), "still": (write_still, ".jpg")}


def queries(
    library: Library, folder: Path, *, footage: str, kind: str, tries: int, seed: int
) -> Iterator[tuple[Path, str, float]]:
    """Each query's file, with its true case and time. Any picture may begin one."""
    chance, (write, ending) = random.Random(f"{footage} {kind} {seed}"), KINDS[kind]
    recordings = sorted(data(FOOTAGE[footage]).glob("*.mp4"))
    (folder / "queries").mkdir(exist_ok=True)
    for number in range(tries):
        recording, scale = chance.choice(recordings), chance.uniform(0.5, 1.25)
        start_s = chance.uniform(0, library.store.cases[recording.stem].duration_s - EXCERPT_S)
        file = folder / "queries" / f"{footage}-{seed}-{number}{ending}"
        if not file.exists():
            write(file, recording, start_s, start_s + EXCERPT_S, scale)
        yield file, recording.stem, next(pictures(recording, start_s, start_s + EXCERPT_S)).time


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the library and the queries are kept")
    parser.add_argument("--tries", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--train", action="store_true")
    options = parser.parse_args()
    library = public_library("mixed", options.folder)
    if options.train:
        library.import_labels(data("cholec80/phase_annotations"))
        library.train("search")
    snapshot, privacy = Index(library.store).snapshot(), library.privacy_of_all()
    print(f"Model: {library.store.models.active()['search'].recipe}. Tries: {options.tries}.")
    print("| Footage | Query | Source first | Source outside the body | Marked in error |")
    for footage in FOOTAGE:
        for kind in KINDS:
            found = hidden = mistaken = 0
            drawn = {"footage": footage, "kind": kind, "tries": options.tries, "seed": options.seed}
            for file, case, time_s in queries(library, options.folder, **drawn):
                frames = library.store.files(library.store.cases[case]).frames
                near_s = 2 * np.median(np.diff(frames.times_s))
                hit = library.search(file, top=1)[0]
                found += hit.case == case and abs(hit.start_s - time_s) <= near_s
                hidden += privacy[case].hides(time_s + (EXCERPT_S / 2 if kind == "excerpt" else 0))
                others = [each for each in snapshot.cases.values() if each.case.name != case]
                query = make_query(library.store, snapshot, file, start=None, end=None)
                mistaken += find_source(others, *query.fingerprints) is not None
            print(f"| {footage} | {kind} | {found} | {hidden} | {mistaken} |", flush=True)


if __name__ == "__main__":
    main()
