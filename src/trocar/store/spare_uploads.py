"""Uploads that belong to no case. One may be the only copy, so none goes unless a person asks."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from trocar.errors import InputError, UsageError
from trocar.store.store import Store


def erase_removed(store: Store, *, copies_of: Collection[str] = ()) -> list[Path]:
    """Erase and return the uploads of removed cases, and any with these fingerprints."""
    erased = []
    for path in [path for path in store.cases.uploads if not store.cases.seen_at(path)]:
        with suppress(InputError, OSError):  # it is gone already, or in use until next time
            if not path.stat().st_mtime or (
                copies_of and store.cases.identify(path).fingerprint in copies_of
            ):
                store.cases.uploads.erase(path)
                erased.append(path)
    return erased


def erase_spare(store: Store, path: Path) -> None:
    """Erase one upload that is no case's recording."""
    is_file = os.path.isfile(path)  # noqa: PTH113 (Path's own raises on a name that is too long)
    if not (is_file and store.cases.uploads.own(path)):
        raise UsageError(f"{path.name} is not an upload")
    if store.exists and store.cases.seen_at(path):
        raise UsageError(f"{path.name} is the recording of a case, and goes when that is removed")
    store.cases.uploads.erase(path)


def condemn(path: Path) -> None:
    """Date an upload to time zero, so that `erase_removed` finds it even after a kill."""
    with suppress(OSError):
        os.utime(path, (0, 0))
