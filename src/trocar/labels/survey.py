"""What a table's headings and cells show of its layout. Where they leave a doubt, it is asked."""

import re
from itertools import combinations, pairwise
from pathlib import Path

from trocar.labels.annotation import CaseListError
from trocar.labels.columns import (
    TIME_ROLES,
    Column,
    column_at,
    find_columns,
    plain_words,
    track_of,
)
from trocar.labels.edges import POINT, START, STOP, status_of
from trocar.labels.layout import Layout, mostly_repeats, unsure
from trocar.labels.lines import TRUTH_VALUE
from trocar.labels.names import VIDEO_ENDING, name_key, says_none
from trocar.labels.options import ROLES
from trocar.labels.sheets import Sheet, as_text, is_like_a_time
from trocar.labels.table_times import rough_seconds
from trocar.timeline import PHASE_TRACK

TICKED = re.compile(r"1(?:\.0+)?|true|yes|x", re.I)
_FLAG = re.compile(rf"{TICKED.pattern}|0(?:\.0+)?|false|no", re.I)
_MOST_COMPARED = 12  # columns
_CLOCK = re.compile(r"\d:\d\d")


class Survey:
    """A table's layout as far as it shows, and the first reason to doubt it."""

    def __init__(self, path: Path, sheet: Sheet) -> None:
        self._path, self._sheet = path, sheet
        self._cells = [
            [as_text(row[index]) for _, row in sheet.rows] for index in range(len(sheet.header))
        ]
        self._values = [{cell for cell in set(cells) if cell} for cells in self._cells]
        self._doubts = [sheet.doubt] if sheet.doubt else []
        self.layout = Layout({})
        self._columns = self.layout.columns
        if any(sheet.header):
            self._by_headings()
        else:
            self._by_cells()

    def sure_layout(self) -> Layout:
        columns = self._columns
        if "case" in columns and not {"label", *TIME_ROLES} & columns.keys():
            cases = self._cells[columns["case"].index]
            if len(set(cases)) == len(cases):
                raise CaseListError(f"{self._path}: this table lists cases, and has no labels")
        if self._doubts:
            raise unsure(self._path, self._doubts[0])
        return self.layout

    def _by_headings(self) -> None:
        columns = self._columns
        found = find_columns(self._sheet.header)
        columns |= {role: alike[0] for role, alike in found.items()}
        if "case" in columns and name_key(columns["case"].heading) == "id":
            del columns["case"], found["case"]  # in a table of labels, it numbers the rows
        self._find_status()
        remark = columns.pop("remark", None)
        if "label" not in columns and "start" in columns:
            self._find_flags(remark)
        is_lone = remark and self._other_texts() == [remark.index] and not self.layout.flags
        if remark and is_lone:
            columns.setdefault("label", remark)
        if "label" in columns and "track" not in columns:
            self._find_extras(columns["label"])
        extras = {column.index for column, _ in self.layout.extras}
        for role, alike in found.items():
            if role in ROLES:
                self._check_alike(role, [one for one in alike if one.index not in extras])
        if "start" not in columns or not ("label" in columns or self.layout.flags):
            self._doubts.append("no row of headings names a label and its start")
        elif not {"end", "duration", "status"} & columns.keys():
            self._check_for_unknown_ends()
        if {"label", "start"} <= columns.keys():
            self._check_for_an_identifier()
            self._check_for_merged_cells()
            self._check_for_more_sets()
        self._check_the_clock()

    def _by_cells(self) -> None:
        """With no headings, only a start, perhaps an end, and a label are plain."""
        for index in self._other_texts()[:1]:
            if all(map(VIDEO_ENDING.search, self._values[index])):
                self._columns["case"] = column_at(index, "")
        others, worded = self._others(), self._other_texts()
        if not others:
            self._doubts.append("no column holds times")
            return
        times = [index for index in others if index not in (worded or others[-1:])]
        worded = [
            at for at in worded if not all(map(TRUTH_VALUE.fullmatch, self._values[at]))
        ] or worded
        texts = worded or others[-1:]
        # Among many columns, those that say the same on every row are about the whole recording.
        changing = {at for at in others if len(self._values[at]) > 1}
        edges = times if len(times) <= 2 else [at for at in times if at in changing] or times
        pairs = combinations(edges[:_MOST_COMPARED], 2)
        edges = next((list(pair) for pair in pairs if self._are_edges(*pair)), edges)
        label = max(reversed(texts), key=changing.__contains__)
        self._columns |= {
            role: column_at(index, "")
            for role, index in [*zip(("start", "end"), edges, strict=False), ("label", label)]
        }
        is_plain = False
        if len(texts) == 1 and len(times) == 1:
            labels, starts = self._cells[texts[0]], self._values[times[0]]
            is_timed = bool(worded) and not all(map(str.isdecimal, starts))
            is_plain = is_timed or mostly_repeats(labels)
        elif len(times) == 2 and len(worded) == 1:
            spans = sorted(zip(*map(self._seconds, times), strict=True))
            lasting = [(start, end) for start, end in spans if start != end]
            is_plain = len(lasting) > len(spans) / 2 and all(start < end for start, end in lasting)
            is_plain &= all(
                earlier[1] <= later[0] + 1 and earlier[1] < later[1]
                for earlier, later in pairwise(lasting)
            )
            if is_plain and _may_be_lengths(spans):
                self._doubts.append(
                    f"column {times[1] + 1} may hold the labels' ends, or their lengths"
                )
        if not is_plain or any(map(_CLOCK.search, self._values[label])):
            self._doubts.append("no row of headings says which column is which")

    def _find_status(self) -> None:
        columns = self._columns
        for index in [*self._others(), *(one.index for one in columns.values())]:
            statuses, heading = set(map(status_of, self._values[index])), self._sheet.header[index]
            is_free = index in self._others() and None not in statuses
            pairs = {START, STOP} <= statuses
            if is_free and ((pairs and "end" not in columns) or POINT in statuses):
                columns["status"] = column_at(index, heading)
                if pairs and "end" not in columns:
                    columns.pop("duration", None)  # which only the START rows have
                return
            if pairs and ("end" not in columns or index not in self._others()):
                self._doubts.append(f"the column {heading!r} holds starts and stops")

    def _find_flags(self, remark: Column | None) -> None:
        """Beside a column of remarks, a lone flag is more likely a verdict on each of them."""
        others = self._others()
        flags = [at for at in others if all(map(_FLAG.fullmatch, self._values[at]))]
        if flags == others or (remark and len(flags) > 1 and {*others} == {*flags, remark.index}):
            self.layout.flags = [column_at(at, self._sheet.header[at]) for at in flags]

    def _find_extras(self, main: Column) -> None:
        its_track = track_of(main.heading)
        for index in self._others():
            heading, cells = self._sheet.header[index], self._cells[index]
            track = track_of(heading)
            if not track or track == PHASE_TRACK or self._numbers_the_rows(cells):
                continue
            # Two tools may be in use at once, but a step's number and its name are one label.
            same = [column for column, its in self.layout.extras if its == track]
            if track == "tools" and heading[-1].isdecimal():
                same = []
            elif track == its_track:
                continue
            if same and index in self._other_texts():
                self.layout.extras.remove((same.pop(), track))
            if not same:
                self.layout.extras.append((column_at(index, heading), track))

    def _check_alike(self, role: str, columns: list[Column]) -> None:
        # The same time in two units is no conflict; two columns alike may be two tables side by
        # side, and minutes beside seconds may be two parts of one time.
        units = {column.unit for column in columns}
        if len(units) < len(columns) or {"min", "s"} <= units:
            headings = " and ".join(repr(column.heading) for column in columns)
            self._doubts.append(f"the columns {headings} both give the {role}")

    def _check_for_unknown_ends(self) -> None:
        """Reading starts alone would fill the gaps that ends, lengths or STOP rows leave."""
        label = self._columns.get("label")
        if label is None:
            return
        start = self._columns["start"]
        labels, starts = self._cells[label.index], self._seconds(start.index)
        is_sampled = mostly_repeats(labels)
        for index in self._others():
            heading, cells = self._sheet.header[index], self._cells[index]
            if len(self._values[index]) == 2 and _alternates(labels, cells):
                self._doubts.append(f"the column {heading!r} may say START and STOP")
            is_constant = len(self._values[index]) == 1 < sum(map(bool, cells))
            if is_constant or self._numbers_the_rows(cells) or index in self._other_texts():
                continue
            rows = [row for row in zip(starts, self._seconds(index), strict=True) if sum(row) >= 0]
            if len({end for _, end in rows}) == len(rows) and self._are_edges(start.index, index):
                self._doubts.append(f"the column {heading!r} looks like the labels' ends")
            gaps = [(later - first, length) for (first, length), (later, _) in pairwise(rows)]
            filled = [gap / 2 <= length < gap + 1 for gap, length in gaps]
            if not is_sampled and any(filled) and sum(filled) >= len(filled) / 2:
                self._doubts.append(f"the column {heading!r} looks like the labels' lengths")
        in_pairs = len(labels) > 2 and labels[::2] == labels[1::2]
        if not is_sampled and (in_pairs or plain_words(label.heading).startswith("behavio")):
            self._doubts.append("no column says whether a row starts or stops its label")

    def _check_for_an_identifier(self) -> None:
        """A heading such as `annotation_id` may stand over the rows' names, not their labels."""
        label = self._columns["label"]
        is_id = plain_words(label.heading).endswith((" id", " idx", " path"))
        if is_id and len(self._values[label.index]) == len(self._sheet.rows) and self._others():
            self._doubts.append(f"the column {label.heading!r} may name rows, and not labels")

    def _check_for_merged_cells(self) -> None:
        """A label may be named once above finer ones, whose heading says nothing."""
        label = self._columns["label"]
        if self.layout.extras or "" not in self._cells[label.index][1:-1]:
            return
        for index in [at for at in self._other_texts() if all(self._cells[at])][:1]:
            self.layout.extras.append((column_at(index, self._sheet.header[index]), ""))
            self._doubts.append(f"an empty {label.heading!r} may be none, or the one above")

    def _check_for_more_sets(self) -> None:
        """A column of cases or of annotators shows itself where the times go back."""
        known = [
            self._columns[r].index for r in ("case", "track", "annotator") if r in self._columns
        ]
        starts = self._seconds(self._columns["start"].index)

        def changes(index: int) -> set[int]:
            cells = enumerate(pairwise(self._cells[index][: len(starts)]))
            return {row for row, (one, following) in cells if following and one != following}

        explained = set().union(*map(changes, known))
        back = {row for row, (a, b) in enumerate(pairwise(starts)) if b < a} - explained
        if not back or changes(self._columns["label"].index) - explained <= back:
            return  # in order, or sorted by label
        for index in self._others():
            heading = self._sheet.header[index]
            if changes(index) - explained == back and "part" not in plain_words(heading).split():
                self._doubts.append(
                    f"its times start again with each {heading!r}, which may name cases, "
                    "annotators or tracks"
                )

    def _check_the_clock(self) -> None:
        """An observation's clock may start before or after its video."""
        shift = self._columns.get("shift")
        shifts = set(self._values[shift.index]) if shift else set()
        shifts |= {row[1] for row in self._sheet.titles if "shift" in find_columns(row[:1])}
        if any(re.search(r"[1-9]", one) for one in shifts):
            self._doubts.append("it states a time offset, so its times may not be the video's")

    def _others(self) -> list[int]:
        """The columns that hold anything, and have no role yet."""
        taken = [*self._columns.values(), *(column for column, _ in self.layout.extras)]
        known = {column.index for column in taken}
        return [at for at, values in enumerate(self._values) if values and at not in known]

    def _other_texts(self) -> list[int]:
        return [
            index
            for index in self._others()
            if not all(is_like_a_time(one) or says_none(one) for one in self._values[index])
        ]

    def _seconds(self, index: int) -> list[float]:
        return rough_seconds([row for _, row in self._sheet.rows], index)

    def _are_edges(self, start: int, end: int) -> bool:
        rows = list(zip(self._seconds(start), self._seconds(end), strict=True))
        return any(a < b for a, b in rows) and not any(a >= b for a, b in rows)

    @staticmethod
    def _numbers_the_rows(cells: list[str]) -> bool:
        return any(all(c == str(n) for n, c in enumerate(cells, first)) for first in (0, 1))


def _may_be_lengths(spans: list[tuple[float, float]]) -> bool:
    """Whether the ends, read as lengths, give other spans that do not overlap either."""
    return any(start for start, _ in spans) and all(
        start + length <= following + 1 for (start, length), (following, _) in pairwise(spans)
    )


def _alternates(labels: list[str], cells: list[str]) -> bool:
    """Whether each label's rows go from one value to the other and back, as START and STOP do."""
    by_label: dict[str, list[str]] = {}
    for label, cell in zip(labels, cells, strict=True):
        by_label.setdefault(label, []).append(cell)
    runs = by_label.values()
    return sum(len(run) > 1 for run in runs) > len(runs) / 2 and all(
        run[0] == cells[0] and all(a != b for a, b in pairwise(run)) for run in runs
    )
