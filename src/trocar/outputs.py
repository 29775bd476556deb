"""Writing a file that the user names. Any file already there may be somebody's only copy."""

import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from trocar.errors import InputError, UsageError
from trocar.files import atomically

_OPENING_BYTES = 512


def check_output(file: Path, *, kind: str, is_earlier: Callable[[Path], bool]) -> None:
    """Refuse to replace anything but an empty file, or an earlier output of the same kind."""
    if file.exists() and not (file.is_file() and (not file.stat().st_size or is_earlier(file))):
        raise UsageError(f"{file} exists, and is no earlier {kind}; choose another name")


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
    try:
        with atomically(file) as draft:
            yield draft
    except OSError as error:
        raise InputError(f"{file}: cannot be written: {error.strerror}") from error
