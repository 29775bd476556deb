"""How well a withdrawn recording is known again: `python -m benchmarks.withdrawal`.

Each recording is converted, or cut, or put between two others, and then compared with the motion
hash of every recording of its set. It should match those that it was made from, and no other.
"""

import os
from collections import Counter
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np

from trocar.files import scratch_folder
from trocar.video import Recording
from trocar.video.motion_hash import MotionHash

DATA = Path(os.environ["TROCAR_DATA"])
# The bench trials are the hard strangers: one camera that never moves, and one task.
SETS = {"full-rate": ("full-rate/*.mp4", 4), "suturing": ("suturing/**/*.mp4", 8)}
SECONDS = 30


def pictures(file: Path, start_s: float, end_s: float) -> list[av.VideoFrame]:
    """At 15 a second and 240 x 180, whatever the file has."""
    found: dict[int, av.VideoFrame] = {}
    for time_s, picture in Recording(file).pictures(start_s, end_s):
        if (tick := round(time_s * 15)) not in found:
            found[tick] = picture.reformat(240, 180, "yuv420p")
    return list(found.values())


def convert(target: Path, *pieces: list[av.VideoFrame]) -> Path:
    with av.open(target, "w") as container:
        stream = container.add_stream("libx264", 15, {"preset": "ultrafast", "crf": "32"})
        stream.codec_context.width, stream.codec_context.height = 240, 180
        for number, picture in enumerate(chain(*pieces)):
            picture.pts, picture.time_base, picture.pict_type = number, Fraction(1, 15), 0
            container.mux(stream.encode(picture))
        container.mux(stream.encode(None))
    return target


def hash_of(recording: Recording, end_s: float | None = None) -> MotionHash:
    frames = list(recording.sample(1, end_s=end_s))
    times_s = np.array([one.time_s for one in frames])
    return MotionHash.of([one.jpeg for one in frames], times_s, area=recording.picture_area)


def main() -> None:
    for name, (pattern, count) in SETS.items():
        files = sorted(DATA.glob(pattern))[:count]
        hashes = [hash_of(Recording(file), SECONDS) for file in files]
        small = [pictures(file, 0, SECONDS) for file in files]
        counts: Counter[str] = Counter()
        with scratch_folder() as folder:
            for number, own in enumerate(small):
                other = (number + 1) % len(files)
                backwards = small[other][::-1]  # footage of no recording
                variants = {
                    "converted": [own],
                    "12 s of it": [own[112:292]],
                    "inside a longer one": [backwards[:200], own, backwards[200:]],
                }
                for kind, pieces in variants.items():
                    copy = Recording(convert(folder / "copy.mp4", *pieces))
                    hashed, part = hash_of(copy), copy.parts[0]
                    matches = [known.is_in(hashed, lambda part=part: part) for known in hashes]
                    counts[kind] += matches.pop(number)
                    counts["strangers taken for it"] += sum(matches)
                    counts["strangers tried"] += len(matches)
        print(f"{name}, of {len(files)}: {dict(counts)}")


if __name__ == "__main__":
    main()
