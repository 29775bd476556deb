"""What every verb of the library starts from."""

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import platformdirs

from trocar.store import Store

PathLike = str | os.PathLike[str]


def one_or_many(names: Iterable[str]) -> list[str]:
    """A lone name is that name, not its letters."""
    return [names] if isinstance(names, str) else list(names)


class LibraryBase:
    def __init__(self, path: PathLike | None = None) -> None:
        """The library at `path`, else at $TROCAR_LIBRARY, else in the user's data directory.

        Nothing is read or made until a verb needs it.
        """
        path = path or os.environ.get("TROCAR_LIBRARY")
        path = path or platformdirs.user_data_path("trocar") / "library"
        self.path = Path(path).expanduser().absolute()

    @property
    def exists(self) -> bool:
        return Store.exists(self.path)

    @cached_property
    def store(self) -> Store:
        return Store(self.path)
