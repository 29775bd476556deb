"""Who saved a piece of work, and when."""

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
