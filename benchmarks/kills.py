"""Kill `trocar add` at random moments; check after each, then compare with an undisturbed library.

python -m benchmarks.kills [--kills 30]
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.snapshots import snapshot
from trocar import Library


def start_adding(library: Path, videos: list[Path]) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "trocar", "add", *videos, "--library", library]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=30)
    wanted = parser.parse_args().kills
    data = Path(os.environ["TROCAR_DATA"])
    videos, chance = [data / "full-rate", data / "actions"], random.Random(0)
    kills = clean = before_a_library = libraries = equal = 0
    with tempfile.TemporaryDirectory() as scratch:
        began = time.perf_counter()
        assert start_adding(Path(scratch, "undisturbed"), videos).wait() == 0
        whole_s = time.perf_counter() - began
        undisturbed = snapshot(Library(Path(scratch, "undisturbed")))
        while kills < wanted:
            library = Library(Path(scratch, str(libraries)))
            while True:
                with start_adding(library.path, videos) as adding:
                    try:
                        adding.wait(chance.uniform(0, whole_s / 3) if kills < wanted else None)
                        break
                    except subprocess.TimeoutExpired:
                        adding.kill()
                kills += 1
                before_a_library += not library.exists
                clean += library.exists and library.check() == []
            libraries += 1
            equal += snapshot(library) == undisturbed
    print(f"{kills} kills: {before_a_library} before a library existed, {clean} with a clean check")
    print(f"{equal} of {libraries} finished libraries equal the undisturbed one, file for file")


if __name__ == "__main__":
    main()
