"""Grouping the files and folders that were named into cases."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from trocar.errors import UsageError
from trocar.labels.names import checked_name
from trocar.video.discovery import find_recordings, name_of, natural_order
from trocar.video.numbering import by_recording

MOST_PARTS = 1000
FASTEST_FPS = 1000
# Recorders and data sets keep an operation's files one or two levels down, in folders like these.
_INNER_FOLDER = re.compile(
    r"videos?|movies?|clips?|stream|bdmv|avchd|private|dcim|[0-9]{3}[a-z_]{5}|video_ts|dicom"
    r"|frames|images|imgs?|rgb",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class CaseRequest:
    """The files or frame folders that are to be one case, in order."""

    paths: tuple[Path, ...]
    name: str
    named_by: Literal["file", "folder", "owner", "backup"]
    fps: float | None = None
    """The rate of the frames, should they be folders."""
    is_ordered: bool = False
    """Whether somebody chose the order of the paths, which then overrules a case's own."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Grouping:
    case: str | None = None
    each_folder: bool = False
    fps: float | None = None
    exact_order: bool = False

    def __post_init__(self) -> None:
        if self.case is not None and self.each_folder:
            raise UsageError(
                "either all is one case or each folder is one, not both", code="case_or_each_folder"
            )
        if self.fps is not None and not (math.isfinite(self.fps) and 0 < self.fps <= FASTEST_FPS):
            raise UsageError(f"fps must be above 0, up to {FASTEST_FPS}, not {self.fps:g}")

    def find(self, named: Sequence[Path]) -> list[CaseRequest]:
        found = find_recordings(named, frame_folders=True)
        if self.case is not None:
            # Beside videos, a folder of numbered stills holds the surgeon's snapshots.
            files = [path for path in found if not path.is_dir() or path in named]
            parts, name = files or found, checked_name(self.case, of="case")
            is_ordered, notes = len(named) > 1, list[str]()
            if len(named) == 1:
                parts.sort(key=natural_order)
            elif not self.exact_order and _is_in_wildcard_order(parts):
                parts.sort(key=natural_order)
                notes.append(f"the parts of {name} are joined by their numbers, 2 before 10")
            request = CaseRequest(tuple(parts), name, "owner", self.fps, is_ordered, tuple(notes))
            return [request] if parts else []
        loose_in = _archives(named, found) if self.each_folder else set()
        groups: dict[Path, list[Path]] = {}
        for path in found:
            is_part = self.each_folder and not path.is_dir() and path.parent not in loose_in
            groups.setdefault(path.parent if is_part else path, []).append(path)
        return [
            CaseRequest(tuple(sorted(paths, key=natural_order)), _name(key), "folder", self.fps)
            if key.is_dir()
            else CaseRequest((key,), name_of(key), "file", self.fps)
            for key, paths in groups.items()
        ]


def _is_in_wildcard_order(paths: Sequence[Path]) -> bool:
    """Whether numbered files come as a shell lists them, such as 1, 10, 2, which nobody means."""
    names = [str(path) for path in paths]
    if len(names) < 3 or len({re.sub(r"\d+", "0", by_recording(name)) for name in names}) > 1:
        return False
    # Some shells pass over punctuation when they sort.
    as_text = sorted(names), sorted(names, key=lambda name: re.sub(r"[\W_]", "", name))
    return names in as_text and list(paths) != sorted(paths, key=natural_order)


def _archives(named: Sequence[Path], found: Sequence[Path]) -> set[Path]:
    """The named folders that hold folders of videos, and so are no operation themselves."""
    above = {folder for path in found if not path.is_dir() for folder in path.parent.parents}
    return above.intersection(named)


def _name(folder: Path) -> str:
    telling = (one.name for one in (folder, *folder.parents[:3]))
    return next((name for name in telling if not _INNER_FOLDER.fullmatch(name)), "") or folder.name
