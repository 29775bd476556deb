"""Which files in a folder are recordings."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

_VIDEO_SUFFIXES = frozenset(
    {".3gp", ".asf", ".avi", ".dv", ".flv", ".m2t", ".m2ts", ".m2v", ".m4v", ".mkv", ".mod"}
    | {".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv"}
)
_STILL_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"})
# Hidden names, the Windows recycle bin, and the thumbnails and bins of network drives.
_JUNK_PREFIXES = (".", "$RECYCLE", "@eaDir", "@Recycle", "#recycle", "System Volume Information")


def find_recordings(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """The named files, and the videos under the named folders in natural order, each once."""
    found: dict[str, Path] = {}
    walked: set[str] = set()
    for path in map(Path, paths):
        for file in _walk(path, walked) if path.is_dir() else [path]:
            found.setdefault(os.path.realpath(file), file)
    return list(found.values())


def is_recording(path: Path) -> bool:
    """Whether a file of this name would be taken from a folder."""
    return path.suffix.lower() in _VIDEO_SUFFIXES and not path.name.startswith(_JUNK_PREFIXES)


def is_still(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() in _STILL_SUFFIXES


def natural_key(name: str) -> list[str | int]:
    """Sorts `part2` before `part10`, whatever the case."""
    pieces = re.split(r"(\d+)", name.casefold())
    return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)]


def _walk(folder: Path, walked: set[str]) -> Iterator[Path]:
    if (real := os.path.realpath(folder)) in walked:  # links can form a loop
        return
    walked.add(real)
    try:
        entries = sorted(folder.iterdir(), key=lambda entry: (natural_key(entry.stem), entry.name))
    except OSError:
        yield folder  # opening it reports the cause, and the rest of the batch goes on
        return
    for entry in entries:
        if entry.name.startswith(_JUNK_PREFIXES):
            continue
        if os.path.isdir(entry):  # noqa: PTH112 (Path.is_dir raises where it may not look)
            yield from _walk(entry, walked)
        elif is_recording(entry):
            yield entry
