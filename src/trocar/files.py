"""Writing files so that a kill or a full disk never leaves half of one."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

UNFINISHED = ".unfinished"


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
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        try:
            draft.replace(target)
        except OSError:
            if not (draft.is_dir() and target.is_dir()):
                raise
    finally:
        erase(draft)


def erase(path: Path) -> None:
    """Delete a file or a whole folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
