"""Recordings that were uploaded, and so are the library's own: `recordings/DATE/NAME`."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from itertools import chain, count
from pathlib import Path

from trocar.files import erase

UPLOADS = "recordings"
_DAY = re.compile(r"\d{4}-\d\d-\d\d(-\d+)?")


class Uploads:
    """The folder of uploads. Any other file, even one linked from here, is never erased."""

    def __init__(self, library_folder: Path) -> None:
        self.folder = library_folder / UPLOADS

    def __iter__(self) -> Iterator[Path]:
        return (path for path in sorted(self.folder.glob("*/*")) if self.own(path))

    def own(self, path: Path) -> str | None:
        """An upload's path within the library's folder; None for any other file."""
        day = path.parent.name
        if not _DAY.fullmatch(day) or path.is_dir():
            return None
        is_here = Path(os.path.realpath(path)) == Path(
            os.path.realpath(self.folder), day, path.name
        )
        return f"{UPLOADS}/{day}/{path.name}" if is_here else None

    def reserve(self, name: str, *, day: str = "") -> Path:
        """An empty file of this name, in the folder of today or of `day`. It replaces none."""
        shared = [self.folder / day] if _DAY.fullmatch(day) else []
        days = (self.folder / (f"{date.today()}" + f"-{n}" * (n > 1)) for n in count(1))
        for folder in chain(shared, days):
            with suppress(FileExistsError):
                folder.mkdir(parents=True, exist_ok=folder in shared)
                (folder / name).touch(exist_ok=False)
                return folder / name
        raise AssertionError

    def erase(self, path: Path) -> None:
        if self.own(path):
            erase(path)
            with suppress(OSError):  # others lie beside it
                path.parent.rmdir()
