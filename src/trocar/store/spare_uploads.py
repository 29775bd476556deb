"""Uploads that belong to no case."""

import os
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from trocar.errors import InputError
from trocar.store.store import Store

KEPT_DAYS = 7  # so that an add which failed, or was cancelled, can be tried again


def erase_spare(store: Store, *, copies_of: Collection[str] = ()) -> list[Path]:
    """Erase those that are old, and any with these fingerprints. Returns them."""
    cases, erased = store.cases, []
    oldest_kept = time.time() - KEPT_DAYS * 86_400
    for path in [path for path in cases.uploads if not cases.seen_at(path)]:
        with suppress(InputError, OSError):  # it is gone already, or in use until next time
            modified = path.stat().st_mtime
            is_old = max(modified, store.catalogue.setting("uploads_since", 0)) < oldest_kept
            if not (is_old or copies_of or not modified):
                continue
            upload = cases.identify(path)
            case = cases.holding(upload.fingerprint)
            own = {one.fingerprint: one for one in cases.sources(case)} if case else {}
            if case and not own[upload.fingerprint].is_in_place():
                continue  # it may be the only copy of that case's recording
            if is_old or not modified or upload.fingerprint in copies_of:
                cases.uploads.erase(path)
                erased.append(path)
    return erased


def condemn(path: Path) -> None:
    """Date an upload to time zero, so that `erase_spare` takes it as soon as it has no case."""
    with suppress(OSError):
        os.utime(path, (0, 0))
