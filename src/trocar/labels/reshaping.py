"""Tables of other shapes, laid out with a row for each label and a column for each time."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from trocar.labels.columns import Column, column_at, find_columns, paired_edges, subject_of
from trocar.labels.layout import mostly_repeats
from trocar.labels.lines import RANGE, STILL
from trocar.labels.names import says_none
from trocar.labels.sheets import Cell, Row, Sheet, as_text, is_like_a_time
from trocar.labels.table_times import rough_seconds


def reshaped(sheet: Sheet) -> Sheet:
    for step in (
        _number_rows,
        _name_the_index,
        _split_ranges,
        _join_minutes,
        _number_stills,
        _unpivot,
    ):
        sheet = step(sheet) if sheet.rows else sheet
    return sheet


def _number_rows(sheet: Sheet) -> Sheet:
    """A lone column has a row for each frame. An empty row is a frame too."""
    if any(sheet.header) or len(sheet.header) > 1:
        return sheet
    first, heading = 1, as_text(sheet.rows[0][1][0])
    if is_headed := "label" in find_columns([heading]) and sheet.rows[1][1] != [heading]:
        first += int(sheet.rows[0][0].rpartition(" ")[2])
    rows: list[Row] = [
        (place, [str(int(place.rpartition(" ")[2]) - first), *row])
        for place, row in sheet.rows[is_headed:]
    ]
    return replace(sheet, header=["frame", heading] if is_headed else ["", ""], rows=rows)


def _name_the_index(sheet: Sheet) -> Sheet:
    """pandas writes row numbers with no heading. Where the rows repeat, they are frames."""
    if sheet.header[0] or not any(sheet.header) or "start" in find_columns(sheet.header):
        return sheet
    is_index = all(as_text(row[0]) == str(n) for n, (_, row) in enumerate(sheet.rows))
    if is_index and mostly_repeats([str(row[1:]) for _, row in sheet.rows]):
        return replace(sheet, header=["frame", *sheet.header[1:]])
    return sheet


def _split_ranges(sheet: Sheet) -> Sheet:
    """`0:10-0:30` or `[10, 30]` in one cell. Beside other times, `1-2` is more likely a name."""
    starts = [column.index for column in find_columns(sheet.header).get("start", [])]
    if not any(sheet.header) and sum(map(is_like_a_time, sheet.rows[0][1])) > 1:
        return sheet
    for index in reversed(starts or range(len(sheet.header))):
        if found := _matches(sheet, index, RANGE):
            name = "" if starts else sheet.header[index]
            unit = column_at(index, sheet.header[index]).unit if starts else None
            headings = [_heading(f"{name} {edge}", unit) for edge in ("start", "end")]
            cells = (one.groups() if one else ("", "") for one in found)
            sheet = _spliced(sheet, index, index + 1, headings, cells)
    return sheet


def _join_minutes(sheet: Sheet) -> Sheet:
    """One time in two columns, such as `start_min` and `start_sec`."""
    columns = [column_at(*numbered) for numbered in enumerate(sheet.header)]
    for first, second in reversed(list(pairwise(columns))):
        if (first.unit, second.unit) != ("min", "s"):
            continue
        parts = [(as_text(r[first.index]), as_text(r[second.index])) for _, r in sheet.rows]
        if all(re.fullmatch(r"\d+:[0-5]?\d(?:\.\d+)?|:", ":".join(one)) for one in parts):
            name = re.sub(r"min(?:ute)?s?", "", first.heading, flags=re.I).strip("_ ()[]")
            cells = ([m and f"{m}:{'0' * (float(s) < 10)}{float(s):g}"] for m, s in parts)
            sheet = _spliced(sheet, first.index, second.index + 1, [name or "time"], cells)
    return sheet


def _number_stills(sheet: Sheet) -> Sheet:
    """A row for each picture, such as `video01/000025.jpg`, whose name holds its frame."""
    roles = find_columns(sheet.header)
    for index in () if "start" in roles else range(len(sheet.header)):
        if (found := _matches(sheet, index, STILL)) and all(found):
            stills = [(one[1].strip("/\\_-"), one[2]) for one in found if one]
            is_case = "case" in roles and roles["case"][0].index != index
            skip = int(is_case or len({case for case, _ in stills}) == 1)
            cells = (still[skip:] for still in stills)
            return _spliced(sheet, index, index + 1, ["case", "frame"][skip:], cells)
    return sheet


def _unpivot(sheet: Sheet) -> Sheet:
    """A row for each case, with a column or two for each label."""
    case = find_columns(sheet.header).get("case", [column_at(0, "")])[0]
    if not any(sheet.header) or len({row[case.index] for _, row in sheet.rows}) < len(sheet.rows):
        return sheet
    groups = _label_columns(sheet, case)
    if len(groups) < 2 or not _follow_one_another(sheet, groups.values()):
        return sheet
    first, *ends = next(iter(groups.values()))
    # A lone time may be a start or a length, so its column gets a heading that is asked about.
    times = [_heading(edge, first.unit) for edge in ("start", "end")] if ends else ["cell"]
    rows = [
        (f"{place}, {label}", [row[case.index], label, *(row[one.index] for one in columns)])
        for place, row in sheet.rows
        for label, columns in groups.items()
        if not _is_empty(row[columns[0].index])
    ]
    return replace(sheet, header=["case", "label", *times], rows=rows)


def _label_columns(sheet: Sheet, case: Column) -> dict[str, list[Column]]:
    header = sheet.header
    if pairs := paired_edges(header):
        groups = {
            subject_of(header[a]): [column_at(n, header[n]) for n in (a, b)] for a, b in pairs
        }
        is_plain = len(groups) == len(pairs) and all(groups)
        return groups if is_plain and not any(case.index in pair for pair in pairs) else {}
    groups = {
        heading: [column_at(index, heading)]
        for index, heading in enumerate(header)
        if (cells := [row[index] for _, row in sheet.rows if not _is_empty(row[index])])
        and all(is_like_a_time(cell) and ":" in str(cell) for cell in cells)
    }
    is_plain = len(groups) > 2 and not {"label", "start"} <= find_columns(header).keys()
    return groups if is_plain and case.heading else {}


def _follow_one_another(sheet: Sheet, groups: Iterable[list[Column]]) -> bool:
    """As phases mostly do, but not a clip's times and those of the action within it."""
    rows = [row for _, row in sheet.rows]
    times = [
        list(zip(*(rough_seconds(rows, one.index) for one in columns), strict=True))
        for columns in groups
    ]
    steps = [
        (later[0] - earlier[0], later[-1] - earlier[-1])
        for one, following in pairwise(times)
        for earlier, later in zip(one, following, strict=True)
    ]
    return sum(a > 0 and b > 0 for a, b in steps) > sum(a <= 0 or b <= 0 for a, b in steps)


def _matches(sheet: Sheet, index: int, pattern: re.Pattern[str]) -> list[re.Match[str] | None]:
    """Each cell of a column as it fits a pattern, or nothing unless all that are filled do."""
    found = []
    for _, row in sheet.rows:
        found.append(match := pattern.fullmatch(as_text(row[index])))
        if not match and not _is_empty(row[index]):
            return []
    return found if any(found) else []


def _spliced(
    sheet: Sheet, first: int, end: int, headings: list[str], cells: Iterable[Sequence[Cell]]
) -> Sheet:
    headings = headings if any(sheet.header) else [""] * len(headings)
    rows = [
        (place, [*row[:first], *new, *row[end:]])
        for (place, row), new in zip(sheet.rows, cells, strict=True)
    ]
    return replace(sheet, header=[*sheet.header[:first], *headings, *sheet.header[end:]], rows=rows)


def _heading(name: str, unit: str | None) -> str:
    return f"{name} ({unit})".strip() if unit else name.strip()


def _is_empty(cell: Cell) -> bool:
    return cell == "" or says_none(as_text(cell))
