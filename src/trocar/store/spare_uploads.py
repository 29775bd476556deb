"""Uploads that belong to no case. One may be the only copy, so none goes unless a person asks."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from trocar.errors import InputError, UsageError
from trocar.store.store import Store


def erase_removed(store: Store, *, copies_of: Collection[str] = ()) -> list[Path]:
    """Erase and return the uploads of removed cases, and any with these fingerprints."""
    marked = {
        store.folder / os.fsdecode(path): modified_ns
        for path, modified_ns in store.catalogue.query("SELECT * FROM uploads_to_erase")
    }
    erased = []
    for path in [path for path in store.cases.uploads if not store.cases.seen_at(path)]:
        with suppress(InputError, OSError):  # it is gone already, or in use until next time
            # By its time too, since a new upload may have taken the name.
            if path.stat().st_mtime_ns == marked.get(path) or (
                copies_of and store.cases.identify(path).fingerprint in copies_of
            ):
                store.cases.uploads.erase(path)
                erased.append(path)
    for path, modified_ns in marked.items():
        if store.cases.seen_at(path) or not path.exists() or path.stat().st_mtime_ns != modified_ns:
            stored = os.fsencode(path.relative_to(store.folder).as_posix())
            store.catalogue.execute("DELETE FROM uploads_to_erase WHERE path = ?", [stored])
    return erased


def erase_spare(store: Store, path: Path) -> None:
    """Erase one upload that is no case's recording."""
    is_file = os.path.isfile(path)  # noqa: PTH113 (Path's own raises on a name that is too long)
    if not (is_file and store.cases.uploads.own(path)):
        raise UsageError(f"{path.name} is not an upload")
    if store.exists and store.cases.seen_at(path):
        raise UsageError(f"{path.name} is the recording of a case, and goes when that is removed")
    store.cases.uploads.erase(path)


def mark_for_erasure(store: Store, path: Path) -> None:
    """Note an upload as its case is removed, so that `erase_removed` finds it after a kill."""
    if (own := store.cases.uploads.own(path)) and path.exists():
        statement = "REPLACE INTO uploads_to_erase (path, modified_ns) VALUES (?, ?)"
        store.catalogue.execute(statement, [os.fsencode(own), path.stat().st_mtime_ns])
