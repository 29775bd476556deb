"""A safe export beside FFmpeg's plain cut, and the time to convert pieces for a browser.

    python -m benchmarks.exporting export    # needs the ffmpeg command
    python -m benchmarks.exporting pieces

Footage is made from $TROCAR_DATA/full-rate, and kept with its library in --footage.
"""

import argparse
import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from benchmarks.indexing import TROCAR, measure
from benchmarks.indexing_footage import FORMATS, footage
from trocar import Library
from trocar.video.cutting_mp4 import FILE_SETTINGS

PIECE_S = 2
FORMATS["hevc-long"] = replace(
    FORMATS["hevc"],
    description="1080p HEVC, a keyframe every 10 s",
    options={
        "preset": "ultrafast",
        "x265-params": "keyint=250:scenecut=0:open-gop=0:log-level=none",
    },
    seconds_a_clip=3,
)


def indexed(name, minutes, folder):
    """The recording and a library of it, sampled sparsely: what is timed reads every frame."""
    path, library = footage(name, minutes, folder), Library(folder / "export-library")
    library.init(rate_hz=0.05)
    library.add(path)
    return path, library.path


def export(folder, repeats):
    path, library = indexed("1080p", 2, folder)
    settings = [word for key, value in FILE_SETTINGS.items() for word in (f"-{key}", value)]
    with tempfile.TemporaryDirectory() as scratch:
        commands = {
            "trocar": [
                *(*TROCAR, "clip", path.stem, "--start", "30", "--end", "90"),
                *("-o", f"{scratch}/safe.mp4", "--library", str(library)),
            ],
            "ffmpeg": [
                *("ffmpeg", "-v", "error", "-y", "-ss", "30", "-i", str(path), "-t", "60", "-an"),
                *("-c:v", "libx264", *settings, "-movflags", "faststart", f"{scratch}/plain.mp4"),
            ],
        }
        ratios = []
        for _ in range(repeats):
            runs = {tool: measure(command) for tool, command in commands.items()}
            ratios.append(runs["trocar"].seconds / runs["ffmpeg"].seconds)
            for tool, run in runs.items():
                print(f"{tool}: {run.seconds:.1f} s, {run.peak_mb:.0f} MB")
    if ratios:
        print(f"60 s of 1080p takes {statistics.median(ratios):.2f} times FFmpeg's time")


def pieces(folder, repeats):
    for name in ("hevc", "hevc-long"):
        pieces_of(name, folder, repeats)


def pieces_of(name, folder, repeats):
    """The seek lands a second before the next keyframe, which is nearly the worst place."""
    path, library_path = indexed(name, 61, folder)
    print(f"{FORMATS[name].description}, an hour in, pieces of {PIECE_S} s")
    for safe in (False, True) * repeats:
        library, seconds = Library(library_path), []  # anew, so that opening the file is timed
        for number in range(5):
            began, start_s = time.perf_counter(), 3609 + number * PIECE_S
            library.piece(path.stem, start_s, start_s + PIECE_S, safe=safe)
            seconds.append(time.perf_counter() - began)
        speed = PIECE_S / statistics.mean(seconds[1:])
        whose = "viewer" if safe else "owner"
        print(f"{whose}: first piece {seconds[0]:.2f} s, then {speed:.1f} times real time")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=["export", "pieces"])
    parser.add_argument("--repeats", type=int, default=3, help="0 only makes the footage")
    parser.add_argument(
        "--footage", type=Path, default=Path(tempfile.gettempdir(), "trocar-footage")
    )
    arguments = parser.parse_args()
    {"export": export, "pieces": pieces}[arguments.part](arguments.footage, arguments.repeats)


if __name__ == "__main__":
    main()
