"""Files that count up: the frames of a data set, or the parts of a recording."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

STILL_SUFFIXES = frozenset(
    {".bmp", ".dib", ".gif", ".png", ".tif", ".tiff", ".webp"}
    | {".jfif", ".jif", ".jpe", ".jpeg", ".jpg", ".pjp", ".pjpeg"}
    | {".avif", ".heic", ".heif"}  # not read, but the refusal should speak of pictures
)
_LAST_NUMBER = re.compile(r"(.*?)([0-9]{1,18})([^0-9]*)", re.DOTALL)
# GH020155 is chapter 2 of recording 155. Older GoPros go from GOPR0155 to GP010155, and Yi's
# cameras from YDXJ0155 to YN010155.
_CHAPTER = re.compile(
    r"(?<![a-z])(?:(?:G[HXLSP]|YN)([0-9]{2})|GOPR|YDXJ)([0-9]{4})(?![0-9])", re.I | re.ASCII
)
_HEXADECIMAL = re.compile(r"^MOV([0-9A-F]{3})\b")  # JVC's and Panasonic's camcorders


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


def by_recording(name: str) -> str:
    """A camera's name for a file, made to count up in tens: by recording, then by chapter."""
    name = _HEXADECIMAL.sub(lambda found: f"MOV{int(found[1], 16):03}", name)
    return _CHAPTER.sub(lambda found: f"GOPR{found[2]}-{found[1] or '00'}", name)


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
