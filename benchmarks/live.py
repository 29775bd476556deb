"""The delay from frame to phase at 1080p, and whether a step's cost grows over three hours.

python -m benchmarks.live delay|drift LIBRARY, on a library that has a phase model.
"""

import argparse
import resource
import tempfile
import time
from itertools import islice
from pathlib import Path

import av
import numpy as np

from benchmarks.indexing_footage import footage
from benchmarks.search_footage import data
from tests.footage import write_video
from trocar import Library

HOUR_S = 3600


def delay(library: Library, folder: Path) -> None:
    """A recorder's 1080p stream, played at its own speed for a minute."""
    events = library.live(footage("1080p", 10, folder), realtime=True)
    delays_ms = [event.latency_ms for event in islice(events, 60)]
    median, high, most = np.percentile(delays_ms, [50, 95, 100])
    print(f"Median {median:.0f} ms, 95th percentile {high:.0f} ms, longest {most:.0f} ms")


def drift(library: Library, folder: Path) -> None:
    """Three hours of small pictures at 1 Hz, as fast as they can be read."""
    if not (file := folder / "three-hours.mp4").exists():
        with av.open(data("cholec80/videos/video01.mp4")) as container:
            pictures = [picture.to_ndarray(format="rgb24") for picture in container.decode(video=0)]
        write_video(
            file,
            lambda time_s: pictures[int(time_s * len(pictures) / (3 * HOUR_S))],
            fps=1,
            duration_s=3 * HOUR_S,
            options={"preset": "ultrafast"},
        )
        del pictures[:]
    began = time.process_time()
    for count, _ in enumerate(library.live(file), 1):
        if count % HOUR_S == 0:
            step_ms = 1000 * (time.process_time() - began) / HOUR_S
            pages = int(Path("/proc/self/statm").read_text().split()[1])
            memory_mb = pages * resource.getpagesize() / 1e6
            print(f"Hour {count // HOUR_S}: {step_ms:.1f} ms of CPU a step, {memory_mb:.0f} MB")
            began = time.process_time()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["delay", "drift"])
    parser.add_argument("library", type=Library)
    parser.add_argument(
        "--footage", type=Path, default=Path(tempfile.gettempdir(), "trocar-footage")
    )
    arguments = parser.parse_args()
    arguments.footage.mkdir(exist_ok=True)
    {"delay": delay, "drift": drift}[arguments.measure](arguments.library, arguments.footage)
