"""Writing a file that the user names. Any file already there may be somebody's only copy."""

import os
import sys
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from trocar.errors import InputError, UsageError
from trocar.files import atomically, portable_name

_OPENING_BYTES = 512


def check_output(file: Path, *, kind: str, is_earlier: Callable[[Path], bool]) -> None:
    """Refuse to replace anything but an empty file, or an earlier output of the same kind."""
    _check_name(file)
    if file.exists() and not (file.is_file() and (not file.stat().st_size or is_earlier(file))):
        raise UsageError(f"{file} exists, and is no earlier {kind}; choose another name")


def check_folder(folder: Path) -> None:
    """Refuse a folder that could not be made, or written in."""
    _check_name(folder)
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise UsageError(f"{nearest} is not a folder that can be written in")


def opens_with(mark: str) -> Callable[[Path], bool]:
    """Tells a file that has this text near its start."""

    def test(file: Path) -> bool:
        with file.open("rb") as opened:
            return mark.encode() in opened.read(_OPENING_BYTES)

    return test


def is_zip_with(*names: str) -> Callable[[Path], bool]:
    def test(file: Path) -> bool:
        try:
            with zipfile.ZipFile(file) as archive:
                return set(names) <= set(archive.namelist())
        except zipfile.BadZipFile:
            return False

    return test


@contextmanager
def writing_output(file: Path) -> Iterator[Path]:
    """As `atomically`, with a failure put in the user's terms."""
    _check_name(file)
    try:
        with atomically(file) as draft:
            yield draft
    except OSError as error:
        raise InputError(f"{file}: cannot be written: {error.strerror}") from error


def _check_name(file: Path) -> None:
    """Windows would write `NUL.csv` to nowhere, and `12:00.mp4` inside a file named `12`."""
    for part in file.parts[bool(file.anchor) :] if sys.platform == "win32" else ():
        if part != ".." and (allowed := portable_name(part)) != part:
            raise UsageError(f"{file}: Windows does not allow the name {part}; try {allowed}")
