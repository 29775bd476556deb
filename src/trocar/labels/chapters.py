"""Chapter files of `key=value` lines: FFmpeg's metadata, and MKVToolNix's OGM form."""

import re
from fractions import Fraction
from pathlib import Path

from trocar.clock import parse_time
from trocar.labels.annotation import OPEN_END, Annotation, Entry, at, until_next

_FFMPEG = ";FFMETADATA"
_FFMPEG_TIME_BASE = "1/1000000000"  # of a chapter that states none
_OGM_KEY = re.compile(r"\s*chapter\d+(name)?\s*=", re.I)
_Chapter = tuple[str, dict[str, str]]  # its place in the file, and its values by key


def recognises(text: str) -> bool:
    return text.lstrip().startswith(_FFMPEG) or bool(_OGM_KEY.match(text))


def read(path: Path, text: str) -> list[Annotation]:
    is_ogm = bool(_OGM_KEY.match(text))
    entries = []
    for place, values in _of_ogm(text) if is_ogm else _of_ffmpeg(text):
        with at(path, place):
            if is_ogm:
                entries.append(Entry(place, parse_time(values["time"]), OPEN_END, values["name"]))
            else:
                tick_s = Fraction(*map(int, values.get("timebase", _FFMPEG_TIME_BASE).split("/")))
                start_s, end_s = (float(int(values[key]) * tick_s) for key in ("start", "end"))
                entries.append(Entry(place, start_s, end_s, values["title"]))
    return [Annotation(path=path, format="chapters", entries=until_next(path, entries))]


def _of_ogm(text: str) -> list[_Chapter]:
    chapters: list[_Chapter] = []
    for number, line in enumerate(text.split("\n"), start=1):
        if key := _OGM_KEY.match(line):
            name = "name" if key[1] else "time"
            if not chapters or name in chapters[-1][1]:
                chapters.append((f"row {number}", {}))
            chapters[-1][1][name] = line[key.end() :].strip()
    return chapters


def _of_ffmpeg(text: str) -> list[_Chapter]:
    chapters: list[_Chapter] = []
    values: dict[str, str] = {}
    for number, line in enumerate(map(str.strip, text.split("\n")), start=1):
        if line.startswith("["):
            values = {}
            if line.upper() == "[CHAPTER]":
                chapters.append((f"row {number}", values))
        elif "=" in line:
            key, _, value = line.partition("=")
            values[key.strip().lower()] = re.sub(r"\\(.)", r"\1", value)
    return chapters
