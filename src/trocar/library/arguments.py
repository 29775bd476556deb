"""The forms in which verbs take paths and names."""

import os
from collections.abc import Iterable

PathLike = str | os.PathLike[str]


def one_or_many(names: Iterable[str]) -> list[str]:
    """A lone name is that name, not its letters."""
    return [names] if isinstance(names, str) else list(names)
