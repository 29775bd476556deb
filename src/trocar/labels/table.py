"""A person's own CSV or xlsx: a label with its start, and perhaps its end; one case or many."""

import operator
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from statistics import median

from trocar.errors import InputError, UsageError
from trocar.labels.annotation import (
    OPEN_END,
    Annotation,
    Entry,
    LabelSet,
    NotLabelsError,
    at,
    joined,
    mistake,
    until_next,
)
from trocar.labels.columns import Column, find_columns
from trocar.labels.names import OUTSIDE_TRACK, name_key, says_out_of_body, some_of
from trocar.labels.sheets import Cell, Sheet, TimeCell, as_text, read_sheets
from trocar.labels.table_times import TimeReader
from trocar.timeline import PHASE_TRACK

_HEADER = ("case", "start_s", "end_s", "label", "track", "annotator", "source", "confidence")
_TRACKS = {"tool": "tools", "instrument": "tools", "event": "events"}  # by the labels' heading
_TIMES = ("start", "end", "duration")
_CLOSING_WORDS = ("", "end", "stop", "finish", "endofvideo", "endofsurgery", "endofoperation")
_SUM_WORDS = ("total", "totals", "sum", "grand total")
_FEWEST_SAMPLES = 10
_JUMP = 1.5  # steps; less than this is the rounding of times


def read(path: Path, *, fps: float | None, unit: str | None) -> list[Annotation]:
    sheets = read_sheets(path, _heads_labels)
    if not sheets:
        raise NotLabelsError(
            f"{path}: no row of headings names a label and its start; "
            f"head the columns `label`, `start` and, if there are such, `end` and `case`"
        )
    annotations = []
    for sheet in sheets:
        for annotation in _Table(path, sheet, fps, unit).annotations():
            annotation.case = annotation.case or (sheet.name if len(sheets) > 1 else None)
            annotations.append(annotation)
    return annotations


def is_an_export(path: Path) -> bool:
    with suppress(InputError):
        headers = {tuple(sheet.header) for sheet in read_sheets(path, any)}
        return headers == {_HEADER}
    return False


def _heads_labels(header: list[str]) -> bool:
    return {"label", "start"} <= find_columns(header).keys()


def rows(sets: Iterable[LabelSet]) -> list[tuple[str | float | None, ...]]:
    return [
        _HEADER,
        *(
            (case, s.start_s, s.end_s, s.label, track, annotator, s.source, s.confidence)
            for case, track, annotator, timeline in sets
            for s in timeline
        ),
    ]


class _Table:
    def __init__(self, path: Path, sheet: Sheet, fps: float | None, unit: str | None) -> None:
        self._path, self._sheet, self._fps = path, sheet, fps
        self._columns = {
            role: _only(path, role, found) for role, found in find_columns(sheet.header).items()
        }
        if "end" in self._columns:
            self._columns.pop("duration", None)
        if "case" in self._columns and name_key(self._columns["case"].heading) == "id":
            del self._columns["case"]  # in a table of labels, it numbers the rows
        if "source" in self._columns and not self._texts("source") <= {"", "person", "model"}:
            del self._columns["source"]  # the table's own, with another meaning
        if "source" not in self._columns:
            self._columns.pop("confidence", None)
        timed = {role: self._columns[role] for role in _TIMES if role in self._columns}
        cells = [row[column.index] for _, row in sheet.rows for column in timed.values()]
        self._times = TimeReader(cells, sheet.delimiter, fps)
        # A unit beside one heading holds for the other end of the span too.
        shared = next((c.unit for role, c in timed.items() if c.unit and role != "duration"), None)
        self._units = {role: unit or column.unit or shared for role, column in timed.items()}
        self._check_units(cells)
        self._remarks = {place: None for place, row in sheet.rows if self._is_remark(row)}
        if len(timed) == 1:
            self._check_for_an_unknown_end()

    def annotations(self) -> list[Annotation]:
        marks: dict[tuple[str, ...], list[Entry]] = {}
        spellings: dict[tuple[str, ...], tuple[str, ...]] = {}
        case, names_cases = "", any(self._texts("case"))
        for place, row in self._sheet.rows:
            # A case is often named on its first row alone, or in a merged cell.
            case = self._text(row, "case") or case
            if place in self._remarks:
                continue
            if names_cases and not case:
                raise mistake(self._path, place, "the case is missing")
            track = self._text(row, "track") or self._usual_track
            owner = (case, track, self._text(row, "annotator"))
            spelled = spellings.setdefault(tuple(map(name_key, owner)), owner)
            try:
                marks.setdefault(spelled, []).append(self._mark(place, row))
            except (ValueError, OverflowError):
                with at(self._path, place):  # too slow to enter for every row
                    raise
        annotations = [self._annotation(*owner, marks=found) for owner, found in marks.items()]
        if annotations and self._remarks:
            listed = some_of(self._remarks)
            annotations[0].notes.append(f"passed over as a remark or a total: {listed}")
        return annotations

    def _annotation(self, *owner: str, marks: list[Entry]) -> Annotation:
        entries, row_s = until_next(self._path, marks), 0.0
        if not {"end", "duration"} & self._columns.keys():
            row_s = _sampling_step_s(entries)
            entries = joined([_one_step_long(e, row_s) for e in entries] if row_s else entries)
        annotation = Annotation(path=self._path, format="table", entries=entries, row_s=row_s)
        annotation.case, annotation.track, annotation.annotator = owner[0] or None, *owner[1:]
        annotation.fps = self._fps if self._units["start"] == "frames" else None
        annotation.unit_assumed = self._units["start"] is None
        if self._times.typed_as_minutes and self._units["start"] not in ("m:ss", "h:mm"):
            annotation.maybe_hours = True
            annotation.notes.append("times that the spreadsheet holds as h:mm were read as m:ss")
        return annotation

    def _mark(self, place: str, row: list[Cell]) -> Entry:
        label, start_s = self._text(row, "label"), self._seconds(row, "start")
        end_s, duration_s = self._seconds(row, "end"), self._seconds(row, "duration")
        if start_s is None:
            raise UsageError("the start is missing")
        if duration_s is not None:
            end_s = round(start_s + duration_s, 6)
        elif end_s is not None and self._fps and self._units["end"] == "frames":
            end_s = (round(end_s * self._fps) + self._includes_last_frame) / self._fps
        if end_s is None:
            return Entry(place, start_s, OPEN_END, label * (name_key(label) not in _CLOSING_WORDS))
        confidence = self._text(row, "confidence").replace(",", ".")
        source = name_key(self._text(row, "source")) or "person"
        return Entry(
            place, start_s, end_s, label, float(confidence) if confidence else None, source
        )

    @cached_property
    def _usual_track(self) -> str:
        """A table of tools, of events or of nothing but out-of-body views is no set of phases."""
        labels = self._texts("label") - {"", "inside", "unsure"}
        if labels and all(one == "outside" or says_out_of_body(one) for one in labels):
            return OUTSIDE_TRACK
        heading = name_key(self._columns["label"].heading)
        return next((track for word, track in _TRACKS.items() if word in heading), PHASE_TRACK)

    @cached_property
    def _includes_last_frame(self) -> bool:
        """Unless a span ends on the frame where another starts."""
        starts = {self._text(row, "start") for _, row in self._sheet.rows}
        ends = ((self._text(row, "start"), self._text(row, "end")) for _, row in self._sheet.rows)
        return not any(end in starts for start, end in ends if end and end != start)

    def _is_remark(self, row: list[Cell]) -> bool:
        first = as_text(next((cell for cell in row if cell != ""), ""))
        if first.rstrip(": ").casefold() in _SUM_WORDS and not self._text(row, "source"):
            return True
        times = "".join([self._text(row, role) for role in self._units])
        if not times.strip("-\u2013\u2014") or times.casefold() in ("n/a", "n/an/a"):
            return True
        return row.count("") == len(row) - 1 and sum(map(str.isalpha, first)) > 3

    def _check_units(self, cells: list[Cell]) -> None:
        heading = self._columns["start"].heading
        if "frames" in self._units.values() and not self._fps:
            raise InputError(f"{self._path}: {heading!r} counts frames", code="needs_fps")
        whole = all(
            not isinstance(c, TimeCell) and (c == "" or as_text(c).isdecimal()) for c in cells
        )
        if self._fps and whole and not self._units["start"]:
            raise InputError(
                f"{self._path}: a frame rate is given, but {heading!r} does not say that it "
                "counts frames",
                code="needs_unit",
            )

    def _check_for_an_unknown_end(self) -> None:
        """Reading starts alone would fill the gaps that a column of ends leaves."""
        rows = [row for place, row in self._sheet.rows if place not in self._remarks]
        known = {column.index for column in self._columns.values()}
        for index, heading in enumerate(self._sheet.header):
            if index in known or len({row[index] for row in rows}) < max(len(rows), 2):
                continue
            with suppress(UsageError):
                ends_s = (self._times.seconds(row[index], self._units["start"]) for row in rows)
                starts_s = (self._seconds(row, "start") or 0 for row in rows)
                if all(map(operator.gt, ends_s, starts_s)):
                    raise InputError(
                        f"{self._path}: the column {heading!r} looks like the labels' ends; "
                        f"head it `end`, or take it out"
                    )

    def _text(self, row: list[Cell], role: str) -> str:
        return as_text(row[self._columns[role].index]) if role in self._columns else ""

    def _texts(self, role: str) -> set[str]:
        return set(map(name_key, {self._text(row, role) for _, row in self._sheet.rows}))

    def _seconds(self, row: list[Cell], role: str) -> float | None:
        cell = row[self._columns[role].index] if role in self._columns else ""
        return None if cell == "" else self._times.seconds(cell, self._units[role])


def _only(path: Path, role: str, columns: list[Column]) -> Column:
    # The same time in two units is no conflict; two columns alike may be two tables side by side,
    # and minutes beside seconds may be two parts of one time.
    units = {column.unit for column in columns}
    if len(units) < len(columns) or {"min", "s"} <= units:
        headings = " and ".join(repr(column.heading) for column in columns)
        raise InputError(f"{path}: the columns {headings} both give the {role}; rename one")
    return columns[0]


def _sampling_step_s(entries: list[Entry]) -> float:
    """What a row lasts if rows come at a steady rate and mostly repeat their label, else 0."""
    pairs = list(pairwise(entries))
    if len(pairs) < _FEWEST_SAMPLES or sum(a.label == b.label for a, b in pairs) < len(pairs) / 2:
        return 0
    steps_s = [b.start_s - a.start_s for a, b in pairs]
    usual_s = median(steps_s)
    steady = sum(usual_s / _JUMP < step_s < usual_s * _JUMP for step_s in steps_s)
    return usual_s if steady >= 0.9 * len(pairs) else 0


def _one_step_long(entry: Entry, step_s: float) -> Entry:
    """A sample says nothing of the time after the last row, or of rows that are missing."""
    if entry.end_s - entry.start_s < step_s * _JUMP:
        return entry
    return entry._replace(end_s=round(entry.start_s + step_s, 6))
