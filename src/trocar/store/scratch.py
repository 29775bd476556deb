"""Scratch folders. They lie in the library's own, where they are private and `check` finds them."""

import json
import os
import secrets
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from trocar.files import UNFINISHED, erase
from trocar.store.store import try_to_take

_OUTBOX = "outbox"
_DRAFT, _CASES = "draft", ".cases"


@contextmanager
def scratch(library_folder: Path) -> Iterator[Path]:
    """A folder that is erased after the block, or by `erase_abandoned` after a kill."""
    from filelock import FileLock

    folder = library_folder / _OUTBOX / secrets.token_hex(6)
    folder.parent.mkdir(exist_ok=True)
    lock = FileLock(folder.with_suffix(".lock"), thread_local=False)
    try:
        with lock:
            try:
                folder.mkdir()
                yield folder
            finally:
                erase(folder)
    finally:
        erase(Path(lock.lock_file))


def note_draft(folder: Path, draft: Path) -> None:
    """Have an unfinished file outside the library erased with this scratch folder, after a kill."""
    (folder / _DRAFT).write_bytes(os.fsencode(draft.absolute()))


def erase_abandoned(library_folder: Path) -> int:
    """Erase what killed processes left, and count it. One that is running holds its lock."""
    from filelock import FileLock

    erased = 0
    for folder in list(library_folder.glob(f"{_OUTBOX}/*/")):
        if try_to_take(lock := FileLock(folder.with_suffix(".lock"))):
            lock.release()
            with suppress(OSError):
                draft = Path(os.fsdecode((folder / _DRAFT).read_bytes()))
                if draft.name.endswith(UNFINISHED):
                    draft.unlink()
            erased += folder.exists()
            erase(folder)
            erase(Path(lock.lock_file))
    return erased


def note_cases(folder: Path, case_ids: Iterable[int]) -> None:
    """Say whose pictures a folder within a scratch folder holds, so that it goes with them."""
    (folder / _CASES).write_text(json.dumps(list(case_ids)), encoding="utf-8")


def noted_cases(folder: Path) -> set[int]:
    return set(json.loads((folder / _CASES).read_bytes()))


def erase_orphaned(library_folder: Path, case_ids: Collection[int]) -> None:
    """Erase the exports that show a case which is not among these."""
    for note in list(library_folder.glob(f"{_OUTBOX}/*/*/{_CASES}")):
        with suppress(FileNotFoundError, ValueError):  # its server is at it too
            if noted_cases(note.parent).difference(case_ids):
                erase_export(note.parent)


def erase_export(folder: Path) -> None:
    """Erase an export's folder at once, though a browser may be downloading from it.

    Windows cannot delete an open file, but can empty it. That also ends the download on any
    system. An empty file that stays goes with the scratch folder around it.
    """
    for file in list(folder.glob("*")):
        if file.name != _CASES and file.is_file():
            with suppress(FileNotFoundError):
                os.truncate(file, 0)
    shutil.rmtree(folder, ignore_errors=True)
