"""The files that the web app keeps in a library's folder, which may not hold a library yet."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from trocar.errors import UsageError
from trocar.files import erase, move, portable_name
from trocar.store.cases import printable
from trocar.store.scratch import erase_abandoned, scratch
from trocar.store.store import Store
from trocar.store.uploads import Uploads

_LONGEST_NAME_BYTES = 240


class ServedFiles:
    def __init__(self, library_folder: Path) -> None:
        Store.claim(library_folder)
        self._uploads = Uploads(library_folder)
        self.recordings = self._uploads.folder
        self.recordings.mkdir(exist_ok=True)
        self._held = ExitStack()
        self._outbox = self._held.enter_context(scratch(library_folder))
        erase_abandoned(library_folder)

    def new_scratch_folder(self) -> Path:
        """For exports and files on their way in. It lasts until `erase_scratch`."""
        return Path(tempfile.mkdtemp(dir=self._outbox))

    def erase_scratch(self) -> None:
        self._held.close()

    @contextmanager
    def receiving(self, typed_name: str) -> Iterator[tuple[Path, BinaryIO]]:
        """A file to write an upload into. It is erased afterwards, unless `keep` has moved it."""
        name = file_name(typed_name)
        folder = self.new_scratch_folder()
        try:
            with (folder / name).open("wb") as file:
                yield folder / name, file
        finally:
            erase(folder)

    def keep(self, received: Path, *, beside: str | None = None) -> Path:
        """Move an upload among the recordings, never over another.

        It gets a folder named after the day, or that of the earlier upload at the path `beside`.
        """
        with received.open("rb+") as file:
            os.fsync(file.fileno())
        return move(
            received, self._uploads.reserve(received.name, day=(beside or "").split("/")[0])
        )


def file_name(typed: str) -> str:
    """A name that stays inside its folder, is not hidden, and that any file system takes."""
    name = portable_name(printable(typed).lstrip(". "))
    if not 0 < len(name.encode()) <= _LONGEST_NAME_BYTES:
        raise UsageError(f"a file's name has from 1 to {_LONGEST_NAME_BYTES} bytes: {typed[:40]!r}")
    return name
