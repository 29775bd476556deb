"""Libraries of the public data, and excerpts of it as people pass them around."""

import os
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av

from trocar import Library
from trocar.files import atomically

_LIBRARIES = {  # rate, recordings, labels
    "cholec": (1, ["cholec80/videos"], ["cholec80/phase_annotations", "cholec80/tool_annotations"]),
    "suturing": (5, ["suturing/video"], ["suturing/transcriptions"]),
    "mixed": (1, ["cholec80/videos", "full-rate", "actions"], []),
}


def data(*parts: str) -> Path:
    if "TROCAR_DATA" not in os.environ:
        raise SystemExit("Set TROCAR_DATA to the folder of public data.")
    return Path(os.environ["TROCAR_DATA"], *parts)


def public_library(name: str, folder: Path) -> Library:
    """Made in `folder` on the first call, and found there afterwards."""
    rate_hz, recordings, labels = _LIBRARIES[name]
    library = Library(folder / name)
    if not library.cases():
        library.init(rate_hz=rate_hz)
        library.add(map(data, recordings))
        if labels:
            library.import_labels([data(path) for path in labels])
    return library


def pictures(recording: Path, start_s: float, end_s: float) -> Iterator[av.VideoFrame]:
    """Every picture between two times, read without any of Trocar's own code."""
    with av.open(recording) as container:
        container.seek(int(start_s * av.time_base))
        for picture in container.decode(video=0):
            if picture.time >= end_s:
                return
            if picture.time >= start_s:
                yield picture


def write_excerpt(file: Path, recording: Path, start_s: float, end_s: float, scale: float) -> None:
    """Rescaled, and encoded again at a quality well below the usual."""
    shown = pictures(recording, start_s, end_s)
    first, unit = next(shown), Fraction(1, 1000)
    with atomically(file) as draft, av.open(draft, "w", "mp4") as container:
        stream = container.add_stream("libx264", 25, {"preset": "superfast", "crf": "28"})
        stream.width, stream.height = (
            2 * round(n * scale / 2) for n in (first.width, first.height)
        )
        stream.codec_context.time_base, stream.codec_context.thread_count = unit, 1
        origin_s = first.time
        for picture in chain([first], shown):
            pts = round((picture.time - origin_s) / unit)
            scaled = picture.reformat(stream.width, stream.height, "yuv420p")
            scaled.pts, scaled.time_base, scaled.pict_type = pts, unit, 0
            container.mux(stream.encode(scaled))
        container.mux(stream.encode(None))


def write_still(file: Path, recording: Path, start_s: float, end_s: float, scale: float) -> None:
    image = next(pictures(recording, start_s, end_s)).to_image()
    with atomically(file) as draft:
        image.resize([round(n * scale) for n in image.size]).save(draft, "JPEG", quality=70)
