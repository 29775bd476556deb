"""The starts and ends of a table's rows in seconds, whatever they are counted in."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from trocar.errors import InputError, UsageError
from trocar.labels.annotation import OPEN_END, at
from trocar.labels.columns import TIME_ROLES, plain_words
from trocar.labels.frames import Extent, filling_rate, slack_s
from trocar.labels.layout import Layout, mostly_repeats, unsure
from trocar.labels.options import ReadOptions
from trocar.labels.sheets import Cell, Row, Sheet, TimeCell, as_text
from trocar.labels.table_times import TimeReader
from trocar.workflows import CHOLEC80_TOOLS

_HOUR_S = 3600
_OVER_50 = re.compile(r"(?:[5-9]\d|[1-9]\d\d)\.\d{3}")
_CHOLEC80_FPS = 25.0


class TableClock:
    def __init__(self, path: Path, sheet: Sheet, layout: Layout, options: ReadOptions) -> None:
        self._path, self._sheet, self._layout, self._options = path, sheet, layout, options
        self._columns = columns = layout.columns
        self._text = layout.text
        timed = {role: columns[role] for role in TIME_ROLES if role in columns}
        cells = [row[column.index] for _, row in sheet.rows for column in timed.values()]
        self._reader = TimeReader(cells, sheet.delimiter, options.fps)
        self._has_timecodes = self._reader.has_timecodes
        self._is_whole = all(
            not isinstance(c, TimeCell) and (c == "" or as_text(c).isdecimal()) for c in cells
        )
        self._is_sampled = len(timed) == 1 and (
            bool(layout.flags) or mostly_repeats([self._text(r, "label") for _, r in sheet.rows])
        )
        # A unit beside one heading holds for the other end of the span too.
        shared = next((c.unit for role, c in timed.items() if c.unit and role != "duration"), None)
        if self._is_whole and self._is_sampled and not any(sheet.header):
            shared = "frames"
        self.units = {role: options.unit or one.unit or shared for role, one in timed.items()}
        self.notes: list[str] = []
        self._includes_last_frame = True
        if self._reader.decimal_mark is None and self._has_decimal_points(cells):
            self._reader.decimal_mark = "."
        if options.fps and self._is_whole and not self.units["start"]:
            raise InputError(
                f"{path}: a frame rate is given, but {self._heading} does not say that it "
                "counts frames",
                code="needs_unit",
            )

    @property
    def maybe_hours(self) -> bool:
        return bool(self._reader.typed_as_minutes) and self.units["start"] not in ("m:ss", "h:mm")

    @property
    def unit_assumed(self) -> bool:
        return self.units["start"] is None and not self._has_timecodes

    def rates(self, cases: Mapping[str, Sequence[Row]]) -> dict[str, float | None]:
        """The rate at which each case's frames are counted."""
        if not (self._has_timecodes or "frames" in self.units.values()):
            return dict.fromkeys(cases)
        self._includes_last_frame = not any(map(self._has_shared_frames, cases.values()))
        rates = {case: self._rate(case, rows) for case, rows in cases.items()}
        known = next(filter(None, rates.values()), None)
        for case, rate in rates.items():
            # A case that the library lacks is left out later, and holds up no other.
            if not rate and (not known or self._recording(case)):
                raise InputError(f"{self._path}: {self._heading} counts frames", code="needs_fps")
        return {case: rate or known for case, rate in rates.items()}

    def spans(self, case: str, rows: Sequence[Row], fps: float | None) -> list[tuple[float, float]]:
        self._reader.fps = fps
        spans = []
        for place, row in rows:
            try:
                spans.append(self._span(row))
            except (ValueError, OverflowError):
                with at(self._path, place):  # too slow to enter for every row
                    raise
        if all(start_s == end_s for start_s, end_s in spans):
            raise unsure(self._path, "each label ends as it starts; leave the ends out")
        self._check_parts(rows, spans)
        if zero_s := self._zero_s(spans, self._recording(case), fps):
            return [(round(start - zero_s, 6), round(end - zero_s, 6)) for start, end in spans]
        return spans

    def check_media_files(
        self, cases: Mapping[str, Sequence[Row]], spans: Mapping[str, Sequence[tuple[float, float]]]
    ) -> None:
        """BORIS's clock runs on through an observation's files, so is right only for their join."""
        column, header = self._columns.get("case"), self._sheet.header
        if not column or not plain_words(column.heading).startswith("media"):
            return
        ids = [index for index, one in enumerate(header) if plain_words(one) == "observation id"]
        observations: dict[str, list[list[float]]] = {}  # the starts in each of their files
        for case, rows in cases.items():
            starts: dict[str, list[float]] = {}
            for (_, row), (start_s, _) in zip(rows, spans[case], strict=True):
                starts.setdefault(as_text(row[ids[0]]) if ids else "", []).append(start_s)
            for observation, own in starts.items():
                observations.setdefault(observation, []).append(own)
        pairs = (pair for files in observations.values() for pair in pairwise(files))
        if any(max(one) < min(other) or max(other) < min(one) for one, other in pairs):
            raise unsure(
                self._path,
                f"its times seem to run on from one media file to the next; leave out the column "
                f"{column.heading!r} and choose the case that joins those files, or head it "
                "'case' if each file's times count from its own start",
            )

    def _check_parts(self, rows: Sequence[Row], spans: Sequence[tuple[float, float]]) -> None:
        """Times that start again in each file of an operation would land on its first file."""
        taken = {column.index for column in self._columns.values()}
        for index, heading in enumerate(self._sheet.header):
            if index in taken or "part" not in (words := plain_words(heading).split()):
                continue
            parts = [as_text(row[index]).removesuffix(".0") for _, row in rows]
            if len(set(parts)) < 2 or not all(map(str.isdecimal, parts)):
                continue
            starts = sorted(zip(map(float, parts), (start_s for start_s, _ in spans), strict=True))
            if "start" in words or any(later[1] < one[1] for one, later in pairwise(starts)):
                raise InputError(
                    f"{self._path}: its times start again in each {heading!r}; count them from "
                    "the start of the whole recording, or give each part a case and a file"
                )

    def _has_decimal_points(self, cells: list[Cell]) -> bool:
        """Programs write seconds as 1.800. Their rate shows it, or a time too late as thousands."""
        if self._sheet.delimiter != "\t" or self.units["start"] not in (None, "s"):
            return False
        rate = self._text(self._sheet.rows[0][1], "fps")
        return "." in rate or any(_OVER_50.fullmatch(str(cell)) for cell in cells)

    def _rate(self, case: str, rows: Sequence[Row]) -> float | None:
        if self._options.fps:
            return self._options.fps
        stated = self._text(rows[0][1], "fps").replace(",", ".")
        if stated.replace(".", "", 1).isdecimal() and 0 < float(stated) <= 1000:
            return float(stated)
        recording = self._recording(case)
        if self._has_timecodes:
            return recording.frame_rate if recording else None
        texts = {self._text(row, role) for _, row in rows for role in ("start", "end")}
        *_, before, last = sorted([0, 0, *(float(text) for text in texts if text.isdecimal())])
        filling = filling_rate(last, recording, step=last - before if self._is_sampled else 1)
        is_cholec80 = any(flag.heading in CHOLEC80_TOOLS for flag in self._layout.flags)
        return filling or (_CHOLEC80_FPS if is_cholec80 else None)

    def _zero_s(
        self, spans: list[tuple[float, float]], recording: Extent | None, fps: float | None
    ) -> float:
        """What the table's clock shows at the recording's start."""
        first_s, last_s = min(spans)[0], max(spans)[0]
        if fps and self.units["start"] == "frames":
            return 1 / fps if self._counts_from_one else 0
        if recording is None:
            return 0
        if self._is_sampled and self._counts_from_one and first_s == 1:
            return float(last_s >= int(recording.duration_s))  # or the last second has no picture
        if fps and self._has_timecodes and first_s >= _HOUR_S:
            is_late = last_s > recording.duration_s + slack_s(recording.duration_s)
            zero = "10:00:00" if is_late and round(first_s) >= 10 * _HOUR_S else "01:00:00"
            if is_late:  # editors start their clocks at one of these
                self.notes.append(f"its timecodes were taken to start at {zero}:00")
                return self._reader.seconds(zero + self._frame_mark + "00", None)
            if not self._options.columns:
                raise unsure(self._path, "its timecodes may start at 01:00:00:00, or at 0")
        return 0

    def _span(self, row: list[Cell]) -> tuple[float, float]:
        start_s, end_s, duration_s = (self._seconds(row, role) for role in TIME_ROLES)
        if start_s is None:
            raise UsageError("the start is missing")
        if duration_s is not None:
            end_s = round(start_s + duration_s, 6)
        elif end_s is not None and (fps := self._reader.fps) and self.units["end"] == "frames":
            end_s = (round(end_s * fps) + self._includes_last_frame) / fps
        return start_s, OPEN_END if end_s is None else end_s

    @cached_property
    def _starts(self) -> set[str]:
        return {self._text(row, "start") for _, row in self._sheet.rows}

    @cached_property
    def _counts_from_one(self) -> bool:
        numbers = {start.lstrip("0") for start in self._starts if start.isdecimal()}
        return "1" in numbers and "" not in numbers

    def _has_shared_frames(self, rows: Sequence[Row]) -> bool:
        """Whether a span ends on the frame where another starts, and so leaves that frame out."""
        spans = [(self._text(row, "start"), self._text(row, "end")) for _, row in rows]
        return bool({start for start, _ in spans} & {end for start, end in spans if end != start})

    @property
    def _frame_mark(self) -> str:
        return ";" if any(";" in start for start in self._starts) else ":"

    @property
    def _heading(self) -> str:
        start = self._columns["start"]
        return repr(start.heading) if start.heading else f"column {start.index + 1}"

    def _recording(self, case: str) -> Extent | None:
        return self._options.recording_of(self._path, case or None)

    def _seconds(self, row: list[Cell], role: str) -> float | None:
        cell = row[self._columns[role].index] if role in self._columns else ""
        if role != "start" and as_text(cell).lower() in ("-1", "end"):
            return None
        return None if cell == "" else self._reader.seconds(cell, self.units[role])
