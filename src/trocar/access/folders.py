"""The folders from which the web app may add recordings, and nothing outside them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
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
    is_upload: bool


class OfferedFolders:
    def __init__(self, folders: Sequence[Path], *, uploads: Path) -> None:
        real = [Path(os.path.realpath(each)) for each in (*folders, uploads)]
        self._folders, self._uploads = list(dict.fromkeys(real)), real[-1]
        for folder in self._folders:
            if not folder.exists():
                raise UsageError(f"there is no folder {folder}")

    def tops(self) -> list[Entry]:
        return [self._entry(folder, number) for number, folder in enumerate(self._folders)]

    def entries(self, place: Place) -> list[Entry]:
        """The folders and recordings directly inside a folder, folders first."""
        from trocar.video.discovery import is_recording, natural_key

        try:
            with os.scandir(self._path(place)) as listing:
                inside = sorted(listing, key=lambda one: (not one.is_dir(), natural_key(one.name)))
        except OSError as error:
            raise UsageError(f"{place.path!r} cannot be listed: {error.strerror}") from error
        entries = (
            self._entry(Path(one), place.folder)
            for one in inside
            # A name that is not text cannot be sent to the page; its folder still adds it.
            if not one.name.startswith(".") and one.name.isprintable()
            if (one.is_dir() or is_recording(Path(one))) and self._holds(Path(one))
        )
        return list(islice(entries, _MOST_ENTRIES))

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
        return [path for path in found if self._holds(path)] if with_frames else videos

    def every_recording(self) -> list[Path]:
        """Those of all the folders, but for what a link could lead out to."""
        from trocar.video import find_recordings

        return [
            path
            for path in find_recordings(self._folders, frame_folders=True)
            if self._holds(path) and not any(inner.is_symlink() for inner in path.rglob("*"))
        ]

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
        raise UsageError(
            f"{place.path!r} is not in a folder that the server offers", code="folder_not_offered"
        )

    def _holds(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        return any(map(real.is_relative_to, self._folders)) and os.path.exists(real)  # noqa: PTH110

    def _entry(self, path: Path, number: int) -> Entry:
        place = Place(number, path.relative_to(self._folders[number]).as_posix())
        name = "Earlier uploads" if path == self._uploads else printable(path.name)
        size_bytes = path.stat().st_size if path.is_file() else None
        return Entry(name, place, size_bytes, is_upload=path.parent.parent == self._uploads)
