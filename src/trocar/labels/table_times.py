"""The times in a person's table. Where a cell could mean two things, it is refused."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from trocar.clock import parse_time
from trocar.errors import UsageError
from trocar.labels.sheets import Cell, TimeCell

UNITS = ("s", "ms", "min", "frames", "m:ss", "h:mm")
_SECONDS_IN = {"ms": 0.001, "min": 60.0}
_NUMBER = re.compile(r"\+?(\d[\d.,]*|[.,]\d+)(e[-+]?\d{1,2})?", re.I)
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*")
_GROUP_GAP = re.compile(r"(?<=\d)[ '\u2019](?=\d{3}(?!\d))")
_SPELLED_OUT = re.compile(
    r"(?:(\d+) ?h ?)?(?:(\d+) ?m(?:in)? ?)?(?:(\d+(?:[.,]\d{1,2})?) ?s(?:ec)?)?", re.I
)


@dataclass(slots=True)
class TimeReader:
    """Reads each cell in the light of the table's other times."""

    cells: Sequence[Cell]
    delimiter: str
    fps: float | None
    decimal_mark: str | None = None
    typed_as_minutes: bool = False

    def __post_init__(self) -> None:
        texts = [_GROUP_GAP.sub("", cell) for cell in self.cells if isinstance(cell, str)]
        numbers = [text for text in texts if _NUMBER.fullmatch(text)]
        marks = {
            re.sub(r"[^.,]", "", text)[-1:] for text in numbers if not _GROUPED.fullmatch(text)
        }
        if len(marks := marks - {""}) == 1:
            self.decimal_mark = marks.pop()
        elif not marks and self.delimiter == "," and not any("," in text for text in numbers):
            self.decimal_mark = "."
        # Typed into a spreadsheet, 1:30 becomes an hour and a half, and 25:30 becomes 25:30:00.
        clocks = [cell for cell in self.cells if isinstance(cell, TimeCell) and cell.seconds]
        self.typed_as_minutes = any(map(_was_typed_in_two_parts, clocks))

    def seconds(self, cell: Cell, unit: str | None) -> float:
        if isinstance(cell, TimeCell):
            as_minutes = unit == "m:ss" or (unit != "h:mm" and self.typed_as_minutes)
            if as_minutes and (_was_typed_in_two_parts(cell) or self._all_on_the_minute()):
                return cell.seconds / 60
            return parse_time(cell.seconds)
        if isinstance(cell, float):
            return self._from_number(cell, unit)
        if ":" in cell:
            return self._from_clock(cell, unit)
        if _NUMBER.fullmatch(text := _GROUP_GAP.sub("", cell)):
            return self._from_number(self._number(text), unit)
        if cell and (spelled := _SPELLED_OUT.fullmatch(cell)):
            hours, minutes, seconds = (parse_time(part or 0) for part in spelled.groups())
            return hours * 3600 + minutes * 60 + seconds
        return parse_time(cell)

    def _all_on_the_minute(self) -> bool:
        return all(cell.seconds % 60 == 0 for cell in self.cells if isinstance(cell, TimeCell))

    def _from_clock(self, text: str, unit: str | None) -> float:
        if unit == "h:mm" and text.count(":") == 1:
            return parse_time(text) * 60
        if text.count(":") == 2 and text.endswith(":00"):
            seconds = parse_time(text)
            # What a spreadsheet saves to CSV of a typed m:ss.
            return seconds / 60 if unit == "m:ss" else seconds
        return parse_time(text)

    def _from_number(self, number: float, unit: str | None) -> float:
        if unit in ("m:ss", "h:mm") and number:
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

    def _number(self, text: str) -> float:
        decimal_mark = re.sub(r"[^.,]", "", text)[-1:]
        if grouped := _GROUPED.fullmatch(text):
            if text.count(grouped[1]) == 1 and self.decimal_mark is None:
                whole = text.replace(grouped[1], "")
                raise UsageError(
                    f"{text} could be {whole} or a fraction; write {whole}, or {text}0 for that"
                )
            if text.count(grouped[1]) > 1 or grouped[1] != self.decimal_mark:
                return float(text.replace(grouped[1], ""))
        whole, _, fraction = text.rpartition(decimal_mark) if decimal_mark else (text, "", "")
        if re.search(r"[.,]", whole) and (decimal_mark in whole or not _GROUPED.fullmatch(whole)):
            raise UsageError(f"{text!r} is not a time; give seconds (90.5) or [h:]mm:ss (1:30.5)")
        return float(re.sub(r"[.,]", "", whole) + (f".{fraction}" if fraction else ""))


def _was_typed_in_two_parts(cell: TimeCell) -> bool:
    return cell.seconds % 60 == 0 and (not cell.shows_seconds or cell.seconds >= 24 * 3600)
