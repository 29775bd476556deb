"""Tables in which a label has one row for its START and another for its STOP."""

import re
from collections.abc import Iterable
from pathlib import Path

from trocar.labels.annotation import Entry, mistake
from trocar.labels.names import name_key

START, STOP, POINT = "start", "stop", "point"
_OPENING = (
    *("start", "starts", "started", "begin", "begins", "onset", "on", "in"),
    *("beginn", "anfang", "début", "debut", "inicio", "inizio", "początek"),
)
_CLOSING = (
    *("stop", "stops", "stopped", "end", "ends", "ended", "finish", "offset", "off", "out"),
    *("ende", "stopp", "fin", "fine", "koniec"),
)
_STATUSES = {
    **dict.fromkeys(_OPENING, START),
    **dict.fromkeys(_CLOSING, STOP),
    "point": POINT,
    "": "",
}
_WORD = "|".join(_OPENING + _CLOSING)
_LEADING = re.compile(rf"({_WORD})[\W_]+(?:of )?(.+)", re.I)
_TRAILING = re.compile(rf"(.*[^\W_])(?:[\W_]+|(?-i:(?<=[a-z])(?=[A-Z])))({_WORD})\W?", re.I)


def status_of(word: str) -> str | None:
    """Empty for a row that is a whole span, and None for a word that is no status."""
    return _STATUSES.get(name_key(word).removeprefix("state"))


def edges_in_labels(labels: Iterable[str]) -> dict[str, tuple[str, str]]:
    """Of labels such as "Clipping start" and "Clipping end", each one's name and status."""
    found = {}
    for label in labels:
        if words := _TRAILING.fullmatch(label):
            found[label] = (words[1], status_of(words[2]) or "")
        elif words := _LEADING.fullmatch(label):
            found[label] = (words[2], status_of(words[1]) or "")
    seen = {(name_key(name), status) for name, status in found.values()}
    return {
        label: (name, status)
        for label, (name, status) in found.items()
        if {(name_key(name), START), (name_key(name), STOP)} <= seen
    }


def paired(path: Path, rows: Iterable[tuple[Entry, str]]) -> list[Entry]:
    """Make a span of each START and the next STOP of its label. Other rows stay as they are."""
    entries = []
    going_on: dict[str, list[Entry]] = {}
    for entry, status in sorted(rows, key=lambda row: (row[0].start_s, row[1] != STOP)):
        started = going_on.setdefault(name_key(entry.label), [])
        if status == START:
            started.append(entry)
        elif status != STOP:
            entries.append(entry)
        elif started:
            entries.append(started.pop()._replace(end_s=entry.start_s))
        else:
            raise mistake(path, entry.place, f"{entry.label!r} stops, but has not started")
    for entry in (entry for started in going_on.values() for entry in started):
        raise mistake(path, entry.place, f"{entry.label!r} starts, and never stops")
    return entries
