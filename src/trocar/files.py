"""Writing, replacing and erasing files, so that a kill or a full disk never leaves half of one."""

import os
import re
import secrets
import shutil
import stat
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

UNFINISHED = ".unfinished"

# Longer than a virus scanner looks at a file, and than a paused player keeps its recording open.
WAIT_FOR_HOLDER_S = 15.0
# What Windows answers while a file is open: access denied, in use, locked, folder not empty.
_HELD = (5, 32, 33, 145)
_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f]')
_DEVICE = re.compile(r"(CON|CONIN\$|CONOUT\$|PRN|AUX|NUL|(COM|LPT)[0-9¹²³]) *(\.|$)", re.IGNORECASE)


@contextmanager
def atomically(target: Path) -> Iterator[Path]:
    """A path to write a file or folder at. It becomes `target` only if the block succeeds.

    A file replaces an older one. A folder must be named after its content: one that another
    process finished first is kept.
    """
    draft = target.with_name(f".{secrets.token_hex(6)}{UNFINISHED}")
    try:
        yield draft
        for path in draft.iterdir() if draft.is_dir() else [draft]:
            _once_free(_flush, path)
        _once_free(_publish, draft, target)
    finally:
        erase(draft)


def move(source: Path, target: Path) -> Path:
    """Rename a file, replacing any at `target`."""
    _once_free(os.replace, source, target)
    return target


def erase(path: Path) -> None:
    """Delete a file or a whole folder, if it is there."""
    _once_free(_delete, path)


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A private folder that is erased after the block. It is made in the system's, unless told."""
    folder = Path(tempfile.mkdtemp(dir=parent))
    try:
        yield folder
    finally:
        erase(folder)


def portable_name(name: str) -> str:
    """The name as every system takes it for a file. To Windows, `NUL` or `com1.txt` is a device."""
    name = _FORBIDDEN.sub("_", name).rstrip(". ")
    return f"_{name}" if _DEVICE.match(name) else name


def _once_free(change: Callable[..., None], *paths: Path) -> None:
    """Windows cannot replace or delete a file that is open, so wait for whoever holds it."""
    deadline, pause_s = time.monotonic() + WAIT_FOR_HOLDER_S, 0.005
    while True:
        try:
            return change(*paths)
        except OSError as error:
            # Opening a file reports no Windows code, only a lack of permission.
            code = getattr(error, "winerror", None) or isinstance(error, PermissionError) * _HELD[0]
            if sys.platform != "win32" or code not in _HELD:
                raise
            if time.monotonic() > deadline:
                cause = "it is open in another program, or read-only"
                held = error.filename2 or error.filename
                raise PermissionError(error.errno, cause, held) from error
        time.sleep(pause_s)
        pause_s = min(2 * pause_s, 0.25)


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def _publish(draft: Path, target: Path) -> None:
    try:
        draft.replace(target)
    except OSError:
        if not (draft.is_dir() and target.is_dir()):
            raise


def _delete(path: Path) -> None:
    try:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    except PermissionError as error:
        if sys.platform == "win32":  # where a file marked read-only cannot be deleted
            with suppress(OSError):
                Path(error.filename).chmod(stat.S_IWRITE)
        raise
