"""The time and memory of training both models on labelled operations, and of a quick refit.

The public cholecystectomies have a frame every 4 s. Here each is stretched to 45 minutes at a true
1 Hz, with its phase and tool labels, so that the work is that of a user's recordings. After
`build`, `eighty` repeats the five until there are 80, which shows cost and not accuracy.
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import av

from benchmarks.search_footage import data
from tests.footage import write_video
from trocar import Library, Timeline
from trocar.labels import read_timeline
from trocar.library.privacy_survey import survey

LENGTH_S = 45 * 60


def build(library: Library, folder: Path) -> None:
    for video in sorted(data("cholec80/videos").iterdir()):
        with av.open(video) as container:
            pictures = [picture.to_ndarray(format="rgb24") for picture in container.decode(video=0)]
        write_video(
            folder / video.name,
            lambda time_s, pictures=pictures: pictures[int(time_s * len(pictures) / LENGTH_S)],
            fps=1,
            duration_s=LENGTH_S,
        )
        library.add(folder / video.name)
        scale = LENGTH_S / (4 * len(pictures))
        for track, kind in {"phase": "phase", "tools": "tool"}.items():
            spans = read_timeline(data(f"cholec80/{kind}_annotations/{video.stem}-{kind}.txt"))
            stretched = Timeline(
                replace(span, start_s=span.start_s * scale, end_s=span.end_s * scale)
                for span in spans
            )
            library.set_labels(video.stem, stretched.within(0, LENGTH_S), track=track)


def eighty(library: Library) -> None:
    store, cases = library.store, library.cases()
    for number in range(len(cases), 80):
        original = cases[number % 5]
        footage = replace(original, fingerprint=f"{number:024x}")
        folders = [store.files(each).folder for each in (original, footage)]
        shutil.copytree(*folders, copy_function=os.link)
        case = store.cases.insert(f"video{number + 1:02}", footage, [])
        survey(store, case)
        for track, timeline in library.labels(original.name).items():
            library.set_labels(case.name, timeline, track=track)


def train(library: Library) -> None:
    began, latest = time.perf_counter(), ""

    def show(stage: str, done: float = 0, total: float = 0) -> None:
        nonlocal latest
        if stage != latest:
            peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
            print(f"{time.perf_counter() - began:5.0f} s {peak_gb:5.2f} GB  {stage}", flush=True)
        latest = stage

    library.train(progress=show)
    show("Done")


def refit(library: Library) -> None:
    """A whole command, start-up included, after one boundary is moved."""
    first, second, *rest = library.labels("video02")["phase"]
    moved = replace(first, end_s=first.end_s + 5), replace(second, start_s=second.start_s + 5)
    library.set_labels("video02", Timeline([*moved, *rest]))
    began = time.perf_counter()
    command = ["trocar", "train", "phases", "--quick", "--library", library.path]
    subprocess.run([sys.executable, "-m", *command], check=True)
    print(f"Quick refit: {time.perf_counter() - began:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["build", "eighty", "train", "refit"], help="in this order")
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    library = Library(arguments.folder / "library")
    if arguments.step == "build":
        arguments.folder.mkdir(parents=True)
        build(library, arguments.folder)
    else:
        {"eighty": eighty, "train": train, "refit": refit}[arguments.step](library)


if __name__ == "__main__":
    main()
