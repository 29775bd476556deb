"""Files that count up: the frames of a data set, or the parts of a recording."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

STILL_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"})
_LAST_NUMBER = re.compile(r"(.*?)([0-9]{1,18})([^0-9]*)", re.DOTALL)


class Numbered(NamedTuple):
    series: tuple[str, str]
    """What stands before the number, and after it."""
    number: int


def numbered(name: str) -> Numbered | None:
    """A file's name by the last number before its ending."""
    stem, ending = os.path.splitext(name)  # noqa: PTH122 - a folder may hold a million
    if match := _LAST_NUMBER.fullmatch(stem):
        return Numbered((match[1], match[3] + ending.lower()), int(match[2]))
    return None


def name_before(name: str) -> set[str]:
    """What the file before this one is called, whether or not numbers are padded with zeros."""
    stem, ending = os.path.splitext(name)  # noqa: PTH122
    if not (match := _LAST_NUMBER.fullmatch(stem)):
        return set()
    number = str(int(match[2]) - 1)
    return {f"{match[1]}{n}{match[3]}{ending}" for n in (number, number.zfill(len(match[2])))}


def frames_among(names: Iterable[str]) -> dict[int, str]:
    """By rising number, the longest series of stills. Masks beside frames have longer names."""
    series: dict[tuple[str, str], dict[int, str]] = {}
    for name in sorted(names):
        is_still = name[name.rfind(".") :].lower() in STILL_SUFFIXES and not name.startswith(".")
        if is_still and (found := numbered(name)):
            series.setdefault(found.series, {})[found.number] = name
    if not series:
        return {}
    longest = max(series, key=lambda key: (len(series[key]), -len("".join(key))))
    return dict(sorted(series[longest].items()))


def frames_in(folder: Path) -> dict[int, str]:
    return frames_among(os.listdir(folder))  # noqa: PTH208
