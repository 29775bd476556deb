"""The time and memory of training both models on five operations, and of a quick refit.

The public cholecystectomies have a frame every 4 s. Here each is stretched to 45 minutes at a true
1 Hz, with its phase labels, so that the work is that of a user's recordings.
"""

import argparse
import resource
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

LENGTH_S = 45 * 60


def build(library: Library, folder: Path, *, tools: bool) -> None:
    tracks = {"phase": "phase"} | ({"tools": "tool"} if tools else {})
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
        for track, kind in tracks.items():
            spans = read_timeline(data(f"cholec80/{kind}_annotations/{video.stem}-{kind}.txt"))
            stretched = Timeline(
                replace(span, start_s=span.start_s * scale, end_s=span.end_s * scale)
                for span in spans
            )
            library.set_labels(video.stem, stretched.within(0, LENGTH_S), track=track)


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
    parser.add_argument("step", choices=["build", "train", "refit"], help="in this order")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tools", action="store_true", help="build with the tool labels too")
    arguments = parser.parse_args()
    library = Library(arguments.folder / "library")
    if arguments.step == "build":
        arguments.folder.mkdir(parents=True)
        build(library, arguments.folder, tools=arguments.tools)
    else:
        (train if arguments.step == "train" else refit)(library)


if __name__ == "__main__":
    main()
