"""Which files in a folder are recordings."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from trocar.errors import InputError
from trocar.video.dicom import is_dicom_video
from trocar.video.numbering import STILL_SUFFIXES, by_recording, frames_among

_VIDEO_SUFFIXES = frozenset(
    {".3gp", ".asf", ".avi", ".dv", ".flv", ".m2t", ".m2ts", ".m2v", ".m4v", ".mkv", ".mod"}
    | {".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv"}
)
# DICOM files often have no ending, or are named by an identifier that ends in a number.
_DICOM_SUFFIX = re.compile(r"(\.(dcm|dicom|dic|[0-9]+))?")
_LEAST_FRAMES = 3
# Hidden names, the Windows recycle bin, and the thumbnails and bins of network drives.
_JUNK_PREFIXES = (".", "$RECYCLE", "@eaDir", "@Recycle", "#recycle", "System Volume Information")


def find_recordings(
    paths: Iterable[str | os.PathLike[str]], *, frame_folders: bool = False
) -> list[Path]:
    """The named files, and the videos under the named folders in natural order, each once.

    With `frame_folders`, also each folder that holds numbered stills and no video.
    """
    found: dict[str, Path] = {}
    walked: set[str] = set()
    for path in map(Path, paths):
        for file in _walk(path, walked, frame_folders) if path.is_dir() else [path]:
            found.setdefault(os.path.realpath(file), file)
    return list(found.values())


def is_recording(path: Path) -> bool:
    """Whether this file would be taken from a folder. Only a possible DICOM file is opened."""
    suffix = path.suffix.lower()
    if path.name.startswith(_JUNK_PREFIXES):
        return False
    if not _DICOM_SUFFIX.fullmatch(suffix):
        return suffix in _VIDEO_SUFFIXES
    try:
        return path.is_file() and is_dicom_video(path)
    except (OSError, InputError):
        return suffix.startswith(".d")  # opening it reports the cause


def is_still(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() in STILL_SUFFIXES


def natural_key(name: str) -> list[str | int]:
    """Sorts `part2` before `part10`, whatever the case, and a GoPro's chapters by recording."""
    name = by_recording(name)
    pieces = re.split(r"(\d+)", name.casefold())
    return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)]


def natural_order(path: Path) -> tuple[object, ...]:
    """A key that sorts paths by folder, and then by name."""
    return [natural_key(name) for name in path.parent.parts], natural_key(name_of(path)), path.name


def name_of(path: Path) -> str:
    """A recording's name, less an ending that names its format."""
    return path.name if path.suffix[1:].isdigit() else path.stem


def _walk(folder: Path, walked: set[str], frame_folders: bool) -> Iterator[Path]:
    if (real := os.path.realpath(folder)) in walked:  # links can form a loop
        return
    walked.add(real)
    try:
        with os.scandir(folder) as listing:
            entries = [entry for entry in listing if not entry.name.startswith(_JUNK_PREFIXES)]
    except OSError:
        yield folder  # opening it reports the cause, and the rest of the batch goes on
        return
    folders = {Path(entry) for entry in entries if _is_folder(entry)}
    others = (Path(entry) for entry in entries if not is_still(entry.name))
    videos = [path for path in others if path not in folders and is_recording(path)]
    if frame_folders and not videos and len(frames_among(e.name for e in entries)) >= _LEAST_FRAMES:
        yield folder
    for path in sorted([*folders, *videos], key=natural_order):
        yield from _walk(path, walked, frame_folders) if path in folders else [path]


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:
        return False
