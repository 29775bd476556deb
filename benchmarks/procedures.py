"""Telling procedures apart, and teaching two in one library.

recognition: the recogniser alone, on operations and clips that it was not taught from.
mixed: phases of one cholecystectomy and one surgeon's trials, in a library of both procedures and
in a library of each. Libraries are kept in `--folder`.
"""

import argparse
import shutil
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

from benchmarks.paper_trials import print_table, settings
from benchmarks.search_footage import data, public_library
from trocar import Library
from trocar.library.recognising import sample_of
from trocar.metrics import score_phases
from trocar.training.recogniser import Recogniser

OPERATIONS = [f"video0{number}" for number in range(1, 6)]
TRIALS = "Suturing_"


def others(folder: Path) -> Library:
    library = Library(folder / "other")
    if not library.cases():
        library.add(map(data, ["suturing/video", "actions", "full-rate"]))
        library.import_labels(data("suturing/transcriptions"))
    return library


def recognition(folder: Path) -> Iterator[list[object]]:
    cases = {
        case.name: (sample_of(library.store, case), case.duration_s)
        for library in (public_library("cholec", folder), others(folder))
        for case in library.cases()
    }
    trials = [name for name in cases if name.startswith(TRIALS)]
    excerpts = [name for name in cases if name.startswith("video") and name not in OPERATIONS]
    own_clips = [name for name in cases if name.startswith("CholecT50")]
    clips = [name for name in cases if name.endswith("_web") and name not in own_clips]

    def count(taught: list[list[str]], *groups: list[str]) -> list[str]:
        tallies: list[list[bool]] = [[] for _ in groups]
        for names in taught:
            recogniser = Recogniser.fit(*zip(*map(cases.get, names), strict=True))
            for tally, group in zip(tallies, groups, strict=True):
                tried = (cases[name] for name in group if name not in names)
                tally += [recogniser.familiarity(one, duration_s=s) > 0 for one, s in tried]
        return [f"{sum(tally)} of {len(tally)}" for tally in tallies]

    for size in (1, 2, 4, 5):
        taught = list(map(list, combinations(OPERATIONS, size)))[:5]
        yield [f"{size} cholec", *count(taught, OPERATIONS, trials, excerpts, own_clips, clips)]
    surgeons = sorted({name[len(TRIALS)] for name in trials})
    own = [[name for name in trials if name[len(TRIALS)] == one] for one in surgeons]
    rest = [[name for name in trials if name not in theirs] for theirs in own]
    for title, taught in {
        "1 trial": [o[:1] for o in own],
        "1 surgeon": own,
        "7 surgeons": rest,
    }.items():
        yield [title, *count(taught, OPERATIONS, trials, excerpts, own_clips, clips)]


def mixed(folder: Path, chosen: dict[str, str]) -> Iterator[list[object]]:
    alone = {"cholec": public_library("cholec", folder), "suturing": others(folder)}
    both = Library(folder / "both")
    if not both.exists:
        shutil.copytree(alone["suturing"].path, both.path)
        both.add(data("cholec80/videos"))
        both.import_labels(data("cholec80/phase_annotations"))
    tests = {"cholec": ["video04"], "suturing": [f"{TRIALS}E00{n}_capture1" for n in range(1, 6)]}
    truths = {name: both.phases(name) for names in tests.values() for name in names}
    both.train("phases", exclude=truths, settings=chosen)
    for title, names in tests.items():
        alone[title].train("phases", exclude=names, settings=chosen)
        row: list[object] = [title]
        for online in (False, True):
            for library in (alone[title], both):
                found = [library.phases(name, predicted=True, online=online) for name in names]
                row.append(score_phases([truths[name] for name in names], found).accuracy)
        yield row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["recognition", "mixed"])
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--set", nargs="*", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    if arguments.table == "recognition":
        header = "Taught, Cholecystectomies, Trials, Excerpts, Cholec clips, Other clips"
        rows = recognition(arguments.folder)
    else:
        header = "Data, Offline alone, Offline mixed, Online alone, Online mixed"
        rows = mixed(arguments.folder, settings(" ".join(arguments.set)))
    print_table(header.split(", "), list(rows))


if __name__ == "__main__":
    main()
