"""Which case a label file, or a name inside one, belongs to."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from trocar.errors import UsageError
from trocar.labels.names import VIDEO_ENDING, some_of, tidy

_SEPARATORS = re.compile(r"[\W_]+")
_LABEL_WORDS = re.compile(
    r"(?:[\W_]+(?:phases?|tools?|steps?|labels?|annotations?|chapters?|timestamp|transcription"
    r"|pred|predicted|predictions?|truth|gt))+$",
    re.I,
)
_LABEL_PREFIX = re.compile(r"^(?:labels?|annotations?|phases|gt)[\W_]+", re.I)


class UnpairedError(UsageError):
    """No case fits a name."""


class Pairing:
    """Tries ever looser readings of a name, and stops at the first that fits any case."""

    def __init__(
        self,
        cases: Iterable[str],
        recordings: Iterable[tuple[str, Path]] = (),
        former_names: Iterable[tuple[str, str]] = (),
    ) -> None:
        """`recordings` and `former_names` pair each with the present name of its case."""
        self._cases, self._recordings = list(cases), dict(recordings)
        self._former_names = list(former_names)
        self._exact = self._by_name(lambda name: [_exact(name)])
        self._by_stem = _grouped((_exact(at.stem), case) for case, at in self._recordings.items())

    @cached_property
    def _loose(self) -> dict[str, set[str]]:
        return self._by_name(lambda name: [_loose(name)])

    @cached_property
    def _by_opening(self) -> dict[str, set[str]]:
        return self._by_name(_openings)

    def _by_name(self, keys_of: Callable[[str], Iterable[str]]) -> dict[str, set[str]]:
        """The cases by each key of their names. A present name goes before a former one."""
        former = _grouped((key, case) for case, name in self._former_names for key in keys_of(name))
        return former | _grouped((key, case) for case in self._cases for key in keys_of(case))

    def of_name(self, name: str) -> str:
        """The case that a name in a file stands for; it may be the recording's path."""
        return _only(name, self._exact.get(_exact(name)) or self._fitting(_stem(name)))

    def of_file(self, path: Path) -> str:
        """The case of a file that is named after it."""
        folder = path.parent.resolve()
        for name in _readings(path.stem):
            alike = self._by_stem.get(_exact(name), ())
            if beside := {c for c in alike if self._recordings[c].parent.resolve() == folder}:
                return _only(path.name, beside)
        return _only(path.name, self._fitting(path.stem))

    def _fitting(self, name: str) -> set[str]:
        readings = _readings(name)
        for reading in map(_exact, readings):
            # Of two recordings with one stem, the case that kept the name has no better claim.
            if found := self._exact.get(reading, set()) | self._by_stem.get(reading, set()):
                return found
        for reading in readings:
            if found := self._loose.get(_loose(reading), set()):
                return found
        if readings[-1].isdecimal() and (
            found := self._loose.get(_loose(f"video {readings[-1]}"), set())
        ):
            return found
        longer = [self._by_opening.get(_loose(reading), set()) for reading in readings]
        shorter = [self._loose.get(opening, set()) for opening in _openings(readings[-1])]
        return set().union(*longer, *shorter)


def bare_name(name: str) -> str:
    """A label file's stem without the words that say what kind of labels it holds."""
    return _readings(name)[-1]


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, set[str]]:
    groups: dict[str, set[str]] = {}
    for key, case in pairs:
        groups.setdefault(key, set()).add(case)
    return groups


def _only(name: str, cases: set[str]) -> str:
    if not cases:
        raise UnpairedError(f"no case fits {name!r}")
    if len(cases) > 1:
        raise UsageError(f"{name!r} fits several cases: {some_of(sorted(cases))}")
    return next(iter(cases))


def _stem(name: str) -> str:
    file = re.split(r"[/\\]", name)[-1]
    return VIDEO_ENDING.sub("", file) or file


def _readings(name: str) -> list[str]:
    bare = _LABEL_PREFIX.sub("", _LABEL_WORDS.sub("", name)) or name
    return [name, _stem(name), _stem(_LABEL_WORDS.sub("", name) or name), _stem(bare)]


def _exact(name: str) -> str:
    return tidy(name).casefold()


def _loose(name: str) -> str:
    """The same for `Video 1` and `video01`, and for `269` and `case_269`."""
    parts = re.findall(r"[0-9]+|[^\W_0-9]+", _exact(name))
    parts = parts[1:] if parts[:1] == ["case"] and len(parts) > 1 else parts
    return " ".join(part.lstrip("0") or "0" for part in parts) or name


def _openings(name: str) -> Iterator[str]:
    """A name cut short after each word, but not before a number, which tells cases apart."""
    words = _SEPARATORS.split(_exact(name))
    for count in range(1, len(words)):
        if words[count] and not words[count][0].isdecimal():
            yield _loose(" ".join(words[:count]))
