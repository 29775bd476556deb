"""Time and peak memory of a whole `trocar add`, beside peers given the same encoder and cores.

    python -m benchmarks.indexing                              # the two main formats
    python -m benchmarks.indexing hevc hdr 3d mpeg2 4k interlaced clips long
    python -m benchmarks.indexing 1080p --minutes 180 --peers  # memory, Trocar alone

Footage is made from $TROCAR_DATA/full-rate, and kept in --footage for the next run.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.indexing_footage import FORMATS, footage
from trocar.cores import core_count
from trocar.encoder.runtime import has_gpu
from trocar.video import Recording, find_recordings

TROCAR = [sys.executable, "-c", "from trocar.cli import main; main()"]
PEER = [sys.executable, "-m", "benchmarks.indexing_peers"]
# A child's peak counts the memory of the process that started it, so start it from a small one.
LAUNCHER = (
    "import resource, subprocess, sys; code = subprocess.call(sys.argv[1:], stdout=sys.stderr);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(code)"
)


class Run(NamedTuple):
    seconds: float
    peak_mb: float


def measure(command: list[str]) -> Run:
    began = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-S", "-c", LAUNCHER, *command], capture_output=True, text=True
    )
    seconds = time.perf_counter() - began
    if done.returncode:
        raise RuntimeError(done.stderr.strip().rpartition("\n")[2])
    return Run(seconds, int(done.stdout) / (2**20 if sys.platform == "darwin" else 2**10))


def run_once(tool: str, path: Path, duration_s: float, weights: list[str]) -> Run:
    with tempfile.TemporaryDirectory() as scratch:
        if tool == "trocar":
            library = ["--library", f"{scratch}/library"]
            if weights:
                measure([*TROCAR, "init", *library, *weights])
            return measure([*TROCAR, "add", str(path), *library])
        run = measure([*PEER, tool, str(path), f"{scratch}/features.npy", *weights])
        if abs((count := len(np.load(f"{scratch}/features.npy", mmap_mode="r"))) - duration_s) > 1:
            raise RuntimeError(f"gave {count} frames for {duration_s:.0f} s")
        return run


def compare(path: Path, peers: list[str], *, repeats: int, weights: list[str]) -> float | None:
    """Prints the times, and returns the fastest peer's over Trocar's."""
    duration_s = sum(Recording(file).duration_s for file in find_recordings([path]))
    runs: dict[str, list[Run]] = {tool: [] for tool in ["trocar", *peers]}
    for _ in range(repeats):  # in turn, so that a slow spell falls on all alike
        for tool in list(runs):
            try:
                runs[tool].append(run_once(tool, path, duration_s, weights))
            except RuntimeError as error:
                if tool == "trocar":
                    raise
                print(f"{tool} failed: {error}")
                del runs[tool]
    seconds = {tool: statistics.median(run.seconds for run in runs[tool]) for tool in runs}
    print("| Tool | Seconds | Times real time | Peak MB |\n|---|---|---|---|")
    for tool, taken_s in seconds.items():
        peak_mb = max(run.peak_mb for run in runs[tool])
        print(f"| {tool} | {taken_s:.1f} | {duration_s / taken_s:.0f} | {peak_mb:.0f} |")
    ours_s = seconds.pop("trocar")
    if not seconds:
        return None
    ratio = min(seconds.values()) / ours_s
    print(f"Trocar runs at {ratio:.2f}x the fastest peer.", flush=True)
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("formats", nargs="*", help=f"of {', '.join(FORMATS)}")
    parser.add_argument("--minutes", type=int, help="10 by default, but for clips and long")
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--peers", nargs="*", help="see indexing_peers.py; all by default")
    parser.add_argument(
        "--weights", help="the default encoder's weights, where there is no internet"
    )
    parser.add_argument(
        "--footage", type=Path, default=Path(tempfile.gettempdir(), "trocar-footage")
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.formats) - set(FORMATS):
        parser.error(f"no format is called {unknown.pop()}; choose from {', '.join(FORMATS)}")
    if "TROCAR_DATA" not in os.environ and not arguments.footage.is_dir():
        print("Skipped: set TROCAR_DATA to the folder of real recordings.")
        return
    peers = arguments.peers
    if peers is None:
        peers = ["opencv", "torchcodec", "torchcodec-split"] + ["torchcodec-nvdec"] * has_gpu()
    weights = ["--weights", arguments.weights] if arguments.weights else []
    with tempfile.TemporaryDirectory() as scratch:  # the encoder is exported once for a user
        measure([*TROCAR, "init", "--library", f"{scratch}/library", *weights])
    ratios = []
    for name in arguments.formats or ["1080p", "480p"]:
        minutes = arguments.minutes or FORMATS[name].minutes
        path = footage(name, minutes, arguments.footage)
        print(f"\n{FORMATS[name].description}, {minutes:.0f} minutes, {core_count()} cores")
        ratios.append(compare(path, peers, repeats=arguments.repeats, weights=weights))
    if all(ratios):
        print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.2f}x")


if __name__ == "__main__":
    main()
