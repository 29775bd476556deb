"""The times in a person's table. Where a cell could mean two things, it is refused."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from trocar.clock import parse_time
from trocar.errors import UsageError
from trocar.labels.frames import TIMECODE, timecode_s
from trocar.labels.numbers import decimal_marks, number_in, value_of
from trocar.labels.sheets import Cell, TimeCell

UNITS = ("s", "ms", "min", "frames", "m:ss", "h:mm")
_SECONDS_IN = {"ms": 0.001, "min": 60.0}
_AS_SHAPE = str.maketrans("23456789", "11111111")
_DAY_S = 24 * 3600
_ROWS_COMPARED = 1000
_FULL_CLOCK = re.compile(r"\d{1,3}:[0-5]\d:[0-5]\d")
_PLAIN = re.compile(r"[0-9]{1,9}(\.[0-9]+)?")
_SPELLED_OUT = re.compile(
    r"(?:(\d+) ?h ?)?(?:(\d+) ?(?:min|m|['\u2019\u2032]) ?)?"
    r"(?:(\d+(?:[.,]\d{1,2})?) ?(?:sec|s|''|[\"\u201d\u2033]))?",
    re.I,
)


@dataclass(slots=True)
class TimeReader:
    """Reads each cell in the light of the table's other times."""

    cells: Sequence[Cell]
    delimiter: str
    fps: float | None
    decimal_mark: str | None = None
    has_points_for_colons: bool = False  # as in 1.30, if a heading or the caller says m:ss
    has_timecodes: bool = False  # a last part that always has three digits counts milliseconds
    typed_as_minutes: set[TimeCell] = field(default_factory=set)

    def __post_init__(self) -> None:
        # Only a cell's shape counts here, and a table has few shapes.
        shapes = {cell.translate(_AS_SHAPE) for cell in self.cells if isinstance(cell, str)}
        self.has_timecodes = any(len(t[5]) == 2 for t in map(TIMECODE.fullmatch, shapes) if t)
        numbers = list(filter(None, map(number_in, shapes)))
        if len(marks := decimal_marks(numbers)) == 1:
            self.decimal_mark = marks.pop()
        elif not marks and self.delimiter == "," and not any("," in text for text in numbers):
            self.decimal_mark = "."
        fractions = any(isinstance(cell, float) and cell % 1 for cell in self.cells)
        fractions = fractions or any(re.search(r"[.,]", text) for text in numbers)
        with_colons = [cell for cell in self.cells if ":" in str(cell)]
        self.has_points_for_colons = fractions and not with_colons
        # Typed into a spreadsheet, 1:30 becomes an hour and a half, and 25:30 becomes 25:30:00.
        clocks = {cell for cell in map(_as_clock, with_colons) if cell and cell.seconds}
        short = {clock for clock in clocks if not clock.shows_seconds}
        days = {clock for clock in clocks if clock.seconds >= _DAY_S}
        if days and not short and all(clock.seconds % 60 == 0 for clock in clocks):
            self.typed_as_minutes = clocks  # a whole column given one format
        elif all(clock.seconds % 60 == 0 for clock in short | days):
            self.typed_as_minutes = short | days

    def seconds(self, cell: Cell, unit: str | None) -> float:
        plain = isinstance(cell, str) and _PLAIN.fullmatch(cell)
        if plain and (not plain[1] or self.decimal_mark == "."):  # most cells, so tried first
            return self._from_number(float(plain[0]), unit)
        if clock := _as_clock(cell):
            as_minutes = unit != "h:mm" and clock in self.typed_as_minutes
            if as_minutes or (unit == "m:ss" and clock.seconds % 60 == 0):
                return clock.seconds / 60
            return parse_time(clock.seconds)
        cell = cell if isinstance(cell, float) else str(cell)
        if isinstance(cell, float):
            return self._from_number(cell, unit)
        if (timecode := TIMECODE.fullmatch(cell)) and not self.has_timecodes:
            return parse_time(timecode.expand(r"\1:\2:\3.\5"))
        if timecode and self.fps:
            return timecode_s(timecode, self.fps)
        if ":" in cell:
            cell = cell.removeprefix("0 days ")  # as pandas writes a length of time
            return parse_time(cell) * (60 if unit == "h:mm" and cell.count(":") == 1 else 1)
        if (text := number_in(cell)) and (number := value_of(text, self.decimal_mark)) is not None:
            return self._from_number(number, unit)
        if cell and (spelled := _SPELLED_OUT.fullmatch(cell)):
            hours, minutes, seconds = (parse_time(part or 0) for part in spelled.groups())
            return hours * 3600 + minutes * 60 + seconds
        return parse_time(cell)

    def _from_number(self, number: float, unit: str | None) -> float:
        if unit in ("m:ss", "h:mm") and number:
            whole, sixtieths = divmod(round(parse_time(number) * 100, 6), 100)
            if self.has_points_for_colons and sixtieths < 60 and sixtieths % 1 == 0:
                return (whole * 60 + sixtieths) * (60 if unit == "h:mm" else 1)
            raise UsageError(f"{number:g} is not {unit}; write it with a colon")
        if unit == "frames" and self.fps:
            if number % 1:
                raise UsageError(f"{number:g} is not a frame number")
            return parse_time(number) / self.fps
        return (
            round(parse_time(number) * _SECONDS_IN[unit], 6)
            if unit in _SECONDS_IN
            else parse_time(number)
        )


def rough_seconds(rows: Sequence[Sequence[Cell]], index: int) -> list[float]:
    """The top of a column in any unit, to compare its times. What is no time is NaN."""
    cells = [row[index] for row in rows[:_ROWS_COMPARED]]
    reader = TimeReader(cells, "", fps=120)
    reader.decimal_mark = reader.decimal_mark or "."

    def seconds(cell: Cell) -> float:
        try:
            return reader.seconds(cell, None)
        except UsageError:
            return math.nan

    return list(map(seconds, cells))


def _as_clock(cell: Cell) -> TimeCell | None:
    """A time cell, or what a spreadsheet saves of one to CSV."""
    if isinstance(cell, str) and _FULL_CLOCK.fullmatch(cell):
        return TimeCell(parse_time(cell), shows_seconds=True)
    return cell if isinstance(cell, TimeCell) else None
