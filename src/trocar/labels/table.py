"""A table of labels in CSV or xlsx: each with its start, and perhaps its end; one case or many."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from statistics import median

from trocar.errors import InputError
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
from trocar.labels.columns import Column, find_columns, plain_words
from trocar.labels.edges import POINT, START, STOP, edges_in_labels, paired, status_of
from trocar.labels.layout import chosen_layout, mostly_repeats, usual_track
from trocar.labels.merged_cells import carry_down, coarse_to_fine
from trocar.labels.names import OUTSIDE_TRACK, name_key, says_none, says_out_of_body, some_of
from trocar.labels.options import ReadOptions
from trocar.labels.reshaping import reshaped
from trocar.labels.sheets import Cell, Row, Sheet, as_text, read_sheets, read_timed_sheets
from trocar.labels.survey import TICKED, Survey
from trocar.labels.table_clock import TableClock
from trocar.workflows import CHOLEC80_TOOLS

_HEADER = ("case", "start_s", "end_s", "label", "track", "annotator", "source", "confidence")
_CLOSING_WORDS = ("", "end", "stop", "finish", "endofvideo", "endofsurgery", "endofoperation")
_SUM_WORDS = ("total", "totals", "sum", "grand total")
_JUMP = 1.5  # steps; less than this is the rounding of times
_ROWS_SHOWN = 5
_LETTERS_SHOWN = 60
_Span = tuple[float, float]


@dataclass(frozen=True, slots=True)
class Question:
    """A table that could be read in more ways than one, with what a person needs to decide."""

    file: str
    cause: str
    header: list[str]  # empty texts if it has none
    rows: list[list[str]]  # the first few
    columns: list[str]  # the likeliest role of each column, or `-`


def sheets_of(path: Path) -> list[Sheet]:
    """The tables of a CSV, text or xlsx file that may hold labels."""
    return read_sheets(path, _heads_labels) or read_timed_sheets(path)


def read(path: Path, sheets: list[Sheet], options: ReadOptions) -> list[Annotation]:
    if not sheets:
        raise NotLabelsError(
            f"{path}: no row of headings names a label and its start; "
            f"head the columns `label`, `start` and, if there are such, `end` and `case`"
        )
    return [
        annotation
        for sheet in sheets
        if sheet.rows
        for annotation in _Table(path, reshaped(sheet), options).annotations(
            case=sheet.name if len(sheets) > 1 else ""
        )
    ]


def question(path: Path, sheet: Sheet, cause: str) -> Question:
    sheet = reshaped(sheet)
    shown: list[Sequence[Cell]] = [sheet.header, *(row for _, row in sheet.rows[:_ROWS_SHOWN])]
    header, *first = ([as_text(cell)[:_LETTERS_SHOWN] for cell in row] for row in shown)
    return Question(str(path), cause, header, first, Survey(path, sheet).layout.roles(len(header)))


def is_an_export(path: Path) -> bool:
    with suppress(InputError):
        headers = {tuple(sheet.header) for sheet in read_sheets(path, any)}
        return headers == {_HEADER}
    return False


def rows(sets: Iterable[LabelSet]) -> list[tuple[str | float | None, ...]]:
    return [
        _HEADER,
        *(
            (case, s.start_s, s.end_s, s.label, track, annotator, s.source, s.confidence)
            for case, track, annotator, timeline in sets
            for s in timeline
        ),
    ]


def _heads_labels(header: list[str]) -> bool:
    roles = find_columns(header)
    return "start" in roles and ("label" in roles or "remark" in roles)


class _Table:
    def __init__(self, path: Path, sheet: Sheet, options: ReadOptions) -> None:
        self._path, self._sheet = path, sheet
        chosen = options.columns and chosen_layout(path, sheet, options.columns)
        self._layout = layout = chosen or Survey(path, sheet).sure_layout()
        self._columns = columns = layout.columns
        self._text = layout.text
        if "end" in columns:
            columns.pop("duration", None)
        if "source" in columns and not self._texts("source") <= {"", "person", "model"}:
            del columns["source"]  # the table's own, with another meaning
        if "source" not in columns:
            columns.pop("confidence", None)
        self._has_ends = bool({"end", "duration"} & columns.keys())
        self._clock = TableClock(path, sheet, layout, options)
        self._tracks = dict(layout.extras) | dict.fromkeys(layout.flags, self._usual_track)
        if "label" in columns:
            self._tracks = {columns["label"]: self._usual_track} | self._tracks
        self._levels = [] if layout.flags else coarse_to_fine(list(self._tracks))
        self._remarks: list[str] = []
        self._points: list[str] = []
        # Programs export spans with no name. Under a heading such as `phase`, that is a slip.
        self._allows_unnamed = bool(chosen) or not any(sheet.header)
        self._unnamed: list[str] = []

    def annotations(self, *, case: str) -> list[Annotation]:
        cases = self._rows_by_case(case)
        rates = self._clock.rates(cases)
        spans = {name: self._clock.spans(name, cases[name], fps) for name, fps in rates.items()}
        self._clock.check_media_files(cases, spans)
        annotations = []
        for name, fps in rates.items():
            for annotation in self._of_case(self._lasting(cases[name], spans[name])):
                annotation.case = name or None
                annotation.fps = fps if self._clock.units["start"] == "frames" else None
                annotation.unit_assumed = self._clock.unit_assumed
                annotation.maybe_hours = self._clock.maybe_hours
                annotations.append(annotation)
        for first in [one for one in annotations if one.entries][:1]:
            first.notes += self._notes()
        return annotations

    def _notes(self) -> Iterator[str]:
        yield from self._clock.notes
        if self._clock.maybe_hours:
            yield "times that the spreadsheet holds as h:mm were read as m:ss"
        if self._remarks:
            yield f"passed over as a remark or a total: {some_of(self._remarks)}"
        if self._points:
            yield f"passed over as a point in time, with no length: {some_of(self._points)}"
        if self._unnamed:
            yield f"passed over as a span with no label: {some_of(self._unnamed)}"

    def _rows_by_case(self, case: str) -> dict[str, list[Row]]:
        cases: dict[str, list[Row]] = {}
        spellings: dict[str, str] = {}
        names_cases = any(self._texts("case"))
        for place, row in self._sheet.rows:
            # A case is often named on its first row alone, or in a merged cell.
            case = self._text(row, "case") or case
            if names_cases and not case and not self._is_remark(row):
                raise mistake(self._path, place, "the case is missing")
            cases.setdefault(spellings.setdefault(name_key(case), case), []).append((place, row))
        kept: dict[str, list[Row]] = {}
        for case, its_rows in cases.items():
            remarks = [self._is_remark(row) for _, row in its_rows]
            carry_down(its_rows, self._levels, start=self._columns["start"])
            for (place, row), is_remark in zip(its_rows, remarks, strict=True):
                if is_remark:
                    self._remarks.append(place)
                elif self._status(place, row) == POINT:
                    self._points.append(place)
                else:
                    kept.setdefault(case, []).append((place, row))
        return kept

    def _lasting(self, its_rows: Sequence[Row], spans: Sequence[_Span]) -> list[tuple[Row, _Span]]:
        """Each row with its span, but for points in time, which editors list among their ranges."""
        timed = list(zip(its_rows, spans, strict=True))
        self._points += [place for (place, _), (start_s, end_s) in timed if start_s == end_s]
        return [(row, span) for row, span in timed if span[0] != span[1]]

    def _of_case(self, timed: Sequence[tuple[Row, _Span]]) -> Iterable[Annotation]:
        sets: dict[tuple[str, str], Annotation] = {}
        for column, usual in self._tracks.items():
            marks: dict[tuple[str, str], list[tuple[Entry, str]]] = {}
            for (place, row), span in timed:
                track, annotator = self._text(row, "track") or usual, self._text(row, "annotator")
                if (owner := (name_key(track), name_key(annotator))) not in sets:
                    sets[owner] = Annotation(
                        path=self._path, format="table", entries=[], track=track
                    )
                    sets[owner].annotator = annotator
                if mark := self._mark(column, place, row, *span):
                    marks.setdefault(owner, []).append(mark)
            for owner, found in marks.items():
                self._add(sets[owner], column, found)
        return sets.values()

    def _add(self, annotation: Annotation, column: Column, marks: list[tuple[Entry, str]]) -> None:
        has_edges = any(status for _, status in marks)
        entries = paired(self._path, marks) if has_edges else [entry for entry, _ in marks]
        starts_only = not self._has_ends and not has_edges
        step_s = _sampling_step_s(entries, sure=bool(self._layout.flags)) if starts_only else 0
        if step_s:
            annotation.row_s = step_s
            annotation.rows_end_s = max(entry.start_s for entry in entries) + step_s
        entries = _as_samples(entries, step_s) if step_s else until_next(self._path, entries)
        if annotation.track == "tools" and tuple(self._sheet.header) != _HEADER:
            entries = _one_tool_each(entries)
        annotation.entries += (
            joined(entries) if starts_only or column in self._levels[:-1] else entries
        )

    def _mark(
        self, column: Column, place: str, row: list[Cell], start_s: float, end_s: float
    ) -> tuple[Entry, str] | None:
        """A row's label in one column, with its status if it is a START or a STOP."""
        label = as_text(row[column.index])
        if self._layout.flags:
            label = column.heading if TICKED.fullmatch(label) else "-"
        is_none = says_none(label) and tuple(self._sheet.header) != _HEADER
        if end_s == OPEN_END:
            label, status = self._edges.get(label) or (label, self._status(place, row))
            is_none = is_none or name_key(label) in _CLOSING_WORDS
            if is_none and status:
                return None
            return Entry(place, start_s, OPEN_END, "" if is_none else label), status
        if is_none or (not label and any(row[one.index] != "" for one in self._levels)):
            return None
        if not label and self._allows_unnamed:
            self._unnamed += [place] * (column == self._columns.get("label"))
            return None
        entry = Entry(place, start_s, end_s, label)
        if "source" not in self._columns:
            return entry, ""
        with at(self._path, place):
            confidence = self._text(row, "confidence").replace(",", ".")
            return entry._replace(
                confidence=float(confidence) if confidence else None,
                source=name_key(self._text(row, "source")) or "person",
            ), ""

    def _status(self, place: str, row: list[Cell]) -> str:
        if (status := self._statuses[word := self._text(row, "status")]) is None:
            raise mistake(self._path, place, f"{word!r} is neither START nor STOP")
        return status

    @cached_property
    def _statuses(self) -> dict[str, str | None]:
        """Of two words that mean nothing here, such as 1 and 0, the first row's is the START."""
        words = dict.fromkeys(self._text(row, "status") for _, row in self._sheet.rows)
        known = {word: status_of(word) for word in words}
        is_foreign = len(words) == 2 and not any(known.values()) and all(words)
        return dict(zip(words, (START, STOP), strict=True)) if is_foreign else known

    @cached_property
    def _edges(self) -> dict[str, tuple[str, str]]:
        return edges_in_labels({self._text(row, "label") for _, row in self._sheet.rows})

    @cached_property
    def _usual_track(self) -> str:
        """A table of tools, of events or of nothing but out-of-body views is no set of phases."""
        if flags := self._layout.flags:
            one_at_a_time = all(
                sum(bool(TICKED.fullmatch(as_text(row[flag.index]))) for flag in flags) == 1
                for _, row in self._sheet.rows
            )
            has_tool = any(flag.heading in CHOLEC80_TOOLS for flag in flags)
            labels = {name_key(flag.heading) for flag in flags}
            track = usual_track(self._path.stem) if one_at_a_time and not has_tool else "tools"
        else:
            labels = self._texts("label") - {"", "inside", "unsure"}
            last_word = plain_words(self._path.stem).rpartition(" ")[2]
            track = usual_track(self._columns["label"].heading or last_word)
        if labels and all(one == "outside" or says_out_of_body(one) for one in labels):
            return OUTSIDE_TRACK
        return track

    def _is_remark(self, row: list[Cell]) -> bool:
        first = as_text(next((cell for cell in row if cell != ""), ""))
        if first.rstrip(": ").casefold() in _SUM_WORDS and not self._text(row, "source"):
            return True
        times = [self._text(row, role).strip("\u2013\u2014") for role in self._clock.units]
        if all(not time.strip("-") or says_none(time) for time in times):
            return True
        return row.count("") == len(row) - 1 and sum(map(str.isalpha, first)) > 3

    def _texts(self, role: str) -> set[str]:
        return set(map(name_key, {self._text(row, role) for _, row in self._sheet.rows}))


def _sampling_step_s(marks: list[Entry], *, sure: bool) -> float:
    """What a row lasts if rows come at a steady rate and mostly repeat their label, else 0."""
    labels = dict(sorted((mark.start_s, mark.label) for mark in marks))
    steps_s = [later - earlier for earlier, later in pairwise(labels)]
    if not steps_s or not (sure or mostly_repeats(list(labels.values()))):
        return 0
    usual_s = median(steps_s)
    steady = sum(usual_s / _JUMP < step_s < usual_s * _JUMP for step_s in steps_s)
    return usual_s if steady >= 0.9 * len(steps_s) else 0


def _one_tool_each(entries: list[Entry]) -> list[Entry]:
    """`Hook, Grasper` is two tools in a table where one of such pieces also stands alone."""
    pieces = {label: re.split(r" ?[,;+] ?", label) for label in {one.label for one in entries}}
    counts = Counter(name_key(piece) for some in pieces.values() for piece in some)
    if not any(counts[name_key(label)] > 1 for label in pieces):
        return entries
    split = [one._replace(label=tool) for one in entries for tool in pieces[one.label] if tool]
    return sorted(split, key=lambda one: name_key(one.label))


def _as_samples(marks: list[Entry], step_s: float) -> list[Entry]:
    """By label, as one time may have several. A sample says nothing of rows that are missing."""
    times_s = sorted({mark.start_s for mark in marks})
    ends_s = {
        start_s: next_s if next_s - start_s < step_s * _JUMP else round(start_s + step_s, 6)
        for start_s, next_s in pairwise([*times_s, OPEN_END])
    }
    distinct = {(name_key(mark.label), mark.start_s): mark for mark in marks if mark.label}
    runs = joined(distinct[key]._replace(end_s=ends_s[key[1]]) for key in sorted(distinct))
    return sorted(runs, key=lambda run: run.start_s)
