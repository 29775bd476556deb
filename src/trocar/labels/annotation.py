"""What every reader returns: labels as a file gives them, before they meet a recording."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from trocar.errors import InputError, UsageError, reworded
from trocar.labels.names import name_key
from trocar.timeline import PHASE_TRACK, Timeline

MAX_SPANS = 100_000  # on one track of one case
OPEN_END = math.inf
OVERLAPS_TRACK = "overlaps"


class NotLabelsError(InputError):
    """A file is in none of the formats. In a folder, that is no failure."""


class CaseListError(NotLabelsError):
    """A table about cases, such as data sets keep beside their labels."""


class Entry(NamedTuple):
    place: str  # where in the file, such as "row 7"
    start_s: float
    end_s: float  # OPEN_END: to the end of the recording
    label: str
    confidence: float | None = None
    source: str = "person"


@dataclass(slots=True, kw_only=True)
class Annotation:
    """One person's labels on one track of one case."""

    path: Path
    format: str
    entries: list[Entry]
    case: str | None = None  # as the file's content names it
    track: str = PHASE_TRACK
    annotator: str = ""
    fields: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # what a person should know of the reading
    fps: float | None = None  # at which frame numbers were counted
    row_s: float = 0  # in a file with a row for each sample, what one row lasts
    rows_end_s: float = 0  # in such a file, where the last row ends, even if it has no label
    numbered: bool = False  # a model's phase numbers, with no names
    unit_assumed: bool = False  # nothing said whether its times are seconds
    maybe_hours: bool = False  # read as m:ss from spreadsheet cells that hold h:mm

    @property
    def end_s(self) -> float:
        """The latest time that the file names."""
        times_s = (time_s for one in self.entries for time_s in (one.start_s, one.end_s))
        return max([self.rows_end_s, *(time_s for time_s in times_s if time_s != OPEN_END)])


class LabelSet(NamedTuple):
    """What every writer takes."""

    case: str
    track: str
    annotator: str
    timeline: Timeline


def mistake(path: Path, place: str, cause: object) -> InputError:
    return InputError(reworded(cause, f"{path}, {place}: {cause}"))


@contextmanager
def at(path: Path, place: str) -> Iterator[None]:
    """Turn what goes wrong with one part of a file into a message that names the part."""
    try:
        yield
    except KeyError as error:
        raise mistake(path, place, f"{error} is missing") from error
    except UsageError as error:
        raise mistake(path, place, error) from error
    except (ValueError, TypeError, AttributeError, IndexError, ArithmeticError) as error:
        raise mistake(path, place, f"a value is empty or of the wrong kind ({error})") from error


def until_next(path: Path, marks: Iterable[Entry]) -> list[Entry]:
    """End each open entry where the next starts. One with no label only ends the one before."""
    entries: list[Entry] = []
    going_on: Entry | None = None
    for mark in sorted(marks, key=attrgetter("start_s")):
        if going_on and going_on.start_s < mark.start_s:
            entries.append(Entry(going_on.place, going_on.start_s, mark.start_s, going_on.label))
            going_on = None
        if mark.end_s != OPEN_END:
            entries.append(mark)
        elif going_on and mark.label not in ("", going_on.label):
            cause = f"it starts together with {going_on.place}, and neither has an end"
            raise mistake(path, mark.place, cause)
        elif mark.label:
            going_on = mark
    return [*entries, going_on] if going_on else entries


def joined(entries: Iterable[Entry]) -> list[Entry]:
    """A file with a row for each sample says the same label again and again."""
    runs: list[list[Entry]] = []
    for entry in entries:
        last = runs[-1][-1] if runs else None
        if last and last.end_s == entry.start_s and name_key(last.label) == name_key(entry.label):
            runs[-1].append(entry)
        else:
            runs.append([entry])
    return [run[0]._replace(end_s=run[-1].end_s) for run in runs]
