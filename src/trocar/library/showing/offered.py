"""The folders from which the web app may add recordings, and nothing outside them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from trocar.errors import UsageError
from trocar.store.cases import printable

_MOST_ENTRIES = 2000


@dataclass(frozen=True, slots=True)
class Place:
    """A file or folder, by the number of an offered folder and a path within it."""

    folder: int
    path: str = ""


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    place: Place
    size_bytes: int | None  # None for a folder


class OfferedFolders:
    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = list(dict.fromkeys(Path(os.path.realpath(each)) for each in folders))
        for folder in self._folders:
            if not folder.exists():
                raise UsageError(f"there is no folder {folder}")

    def tops(self) -> list[Entry]:
        return [self._entry(folder, number) for number, folder in enumerate(self._folders)]

    def entries(self, place: Place) -> list[Entry]:
        """The folders and recordings directly inside a folder, folders first."""
        from trocar.video.discovery import is_recording, natural_key

        try:
            inside = sorted(self._path(place).iterdir(), key=lambda path: natural_key(path.name))
        except OSError as error:
            raise UsageError(f"{place.path!r} cannot be listed: {error.strerror}") from error
        entries = [
            self._entry(path, place.folder)
            for path in inside
            # A name that is not text cannot be sent to the page; its folder still adds it.
            if not path.name.startswith(".") and path.name.isprintable()
            if self._holds(path) and (os.path.isdir(path) or is_recording(path))  # noqa: PTH112
        ]
        return sorted(entries, key=lambda entry: entry.size_bytes is not None)[:_MOST_ENTRIES]

    def recordings(self, places: Sequence[Place], *, with_frames: bool = False) -> list[Path]:
        """The recordings at these places. A link that leads out of the folders is passed over."""
        from trocar.video import find_recordings

        found = find_recordings(map(self._path, places), frame_folders=True)
        videos = [path for path in found if self._holds(path) and not path.is_dir()]
        frames = [path for path in found if self._holds(path) and path.is_dir()]
        if frames and not videos and not with_frames:
            raise UsageError(f"{frames[0].name} is a folder of frames; give their rate")
        for folder in frames if with_frames else ():
            if any(path.is_symlink() for path in folder.rglob("*")):
                raise UsageError(f"{folder.name} holds links, which could lead out of its folder")
        if not (videos or frames):
            raise UsageError("there is no recording there")
        return videos + frames if with_frames else videos

    def place_of(self, path: Path) -> Place:
        path = path.resolve()
        number = next(n for n, folder in enumerate(self._folders) if path.is_relative_to(folder))
        return self._entry(path, number).place

    def _path(self, place: Place) -> Path:
        if 0 <= place.folder < len(self._folders) and "\0" not in place.path:
            top = self._folders[place.folder]
            path = Path(os.path.normpath(top / place.path))
            if path.is_relative_to(top) and self._holds(path):
                return path
        raise UsageError(f"{place.path!r} is not in a folder that was named to `trocar serve`")

    def _holds(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        return any(map(real.is_relative_to, self._folders)) and os.path.exists(real)  # noqa: PTH110

    def _entry(self, path: Path, number: int) -> Entry:
        place = Place(number, path.relative_to(self._folders[number]).as_posix())
        return Entry(printable(path.name), place, path.stat().st_size if path.is_file() else None)
