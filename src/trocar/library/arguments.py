"""Arguments that many verbs take: paths, names, globs and rates."""

import os
import re
from collections.abc import Iterable, Sequence
from fnmatch import translate
from pathlib import Path

from trocar.errors import UsageError
from trocar.store import Case, Store
from trocar.store.cases import printable

SLOWEST_RATE_HZ, FASTEST_RATE_HZ = 0.05, 60.0

PathLike = str | os.PathLike[str]


def one_or_many(names: Iterable[str]) -> list[str]:
    """A lone name is that name, not its letters."""
    return [names] if isinstance(names, str) else list(names)


def named_cases(store: Store, cases: str | Case | Iterable[str | Case]) -> list[Case]:
    """One case or several, each once."""
    found = (store.cases[one] for one in ([cases] if isinstance(cases, str | Case) else cases))
    return list({case.id: case for case in found}.values())


def absolute_paths(paths: Iterable[PathLike | Iterable[PathLike]]) -> list[Path]:
    return [
        Path(os.path.abspath(path))  # noqa: PTH100 - unlike resolve(), it keeps a link's name
        for group in paths
        for path in ([group] if isinstance(group, str | os.PathLike) else group)
    ]


def name_pattern(globs: Sequence[str]) -> re.Pattern[str]:
    """A name such as `op [2]` matches itself too, though it reads as a glob."""
    typed = map(printable, globs)
    return re.compile("|".join(rf"{translate(g)}|{re.escape(g)}\Z" for g in typed), re.IGNORECASE)


def checked_rate(rate_hz: float) -> float:
    if not SLOWEST_RATE_HZ <= rate_hz <= FASTEST_RATE_HZ:
        raise UsageError(
            f"the rate must be from {SLOWEST_RATE_HZ:g} to {FASTEST_RATE_HZ:g} frames a second, "
            f"not {rate_hz:g}"
        )
    return float(rate_hz)
