"""Who saved a piece of work and when, and what it began as."""

import hashlib
from datetime import UTC, datetime
from typing import NamedTuple

from trocar.actor import current_actor


class Signature(NamedTuple):
    """Both are empty for work from before authors were kept."""

    author: str = ""
    saved_at: str = ""


def signed() -> Signature:
    """The signature of work that is saved now."""
    return Signature(current_actor().user, datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"))


def origin_of(first_words: str) -> str:
    """A short hash, by which a backup's copy of a note or a collection is known after an edit.

    The words themselves are not kept, since they may have been changed for naming a patient.
    """
    return hashlib.sha256(first_words.encode(errors="surrogatepass")).hexdigest()[:8]
