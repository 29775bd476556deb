"""CSV and xlsx files as rows of cells."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cache, partial
from pathlib import Path
from typing import Any

from trocar.errors import InputError, UsageError
from trocar.labels.annotation import mistake
from trocar.labels.names import tidy
from trocar.labels.text import check_file, read_text

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
OTHER_SPREADSHEETS = (".xls", ".ods", ".numbers")
_HEADER_WITHIN_ROWS = 50
_MAX_UNPACKED_BYTES = 200_000_000
_MAX_COLUMNS = 256
_MAX_SHEET_ROWS = 1_048_576  # Excel's
# A spreadsheet would run such a cell as a formula. An apostrophe in front keeps it text.
_LIKE_A_FORMULA = re.compile(r"'*[=+\-@]")


@dataclass(frozen=True, slots=True)
class TimeCell:
    seconds: float
    shows_seconds: bool  # a cell shown as h:mm may have been typed as m:ss

    def __str__(self) -> str:
        return str(timedelta(seconds=self.seconds))


Cell = str | float | TimeCell
Row = tuple[str, list[Cell]]  # its place in the file, and its cells; an empty one is ""


@dataclass(frozen=True, slots=True)
class Sheet:
    name: str
    header: list[str]
    rows: list[Row]  # those below the header that hold anything, each as wide as it
    delimiter: str = ""


def read_sheets(path: Path, is_header: Callable[[list[str]], bool]) -> list[Sheet]:
    """The tables of a file whose header passes a test. Title rows above it are passed over."""
    if (suffix := path.suffix.lower()) in OTHER_SPREADSHEETS:
        raise InputError(f"{path}: {suffix} files are not read; save it as .xlsx or as CSV")
    if suffix in WORKBOOK_SUFFIXES:
        sheets = (_below_header(path, name, rows, is_header) for name, rows in _workbook(path))
        return [sheet for sheet in sheets if sheet]
    text = read_text(path)
    for delimiter in ",;\t|":
        if sheet := _below_header(path, "", _csv(path, text, delimiter), is_header, delimiter):
            return [sheet]
    return []


def as_text(cell: Cell) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    """CSV in which people's text stays text when a spreadsheet opens it."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [f"'{c}" if isinstance(c, str) and _LIKE_A_FORMULA.match(c) else c for c in row]
        for row in rows
    )
    return text.getvalue()


def xlsx_bytes(rows: Sequence[Sequence[str | float | None]], *, title: str) -> bytes:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter

    if len(rows) > _MAX_SHEET_ROWS:
        raise UsageError(f"a sheet holds {_MAX_SHEET_ROWS:,} rows, not {len(rows):,}; write CSV")
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet(title)
    sheet.freeze_panes = "A2"
    for number, column in enumerate(zip(*rows, strict=True), start=1):
        letters = max(len(value) for value in column if isinstance(value, str))
        sheet.column_dimensions[get_column_letter(number)].width = min(max(letters + 2, 13), 50)

    def as_text_cell(text: str) -> object:
        cell = WriteOnlyCell(sheet, text)
        cell.data_type = "s"  # or `=1+1` would be saved as a formula, and `#N/A` as an error
        return cell

    for row in rows:
        sheet.append(
            [as_text_cell(v) if isinstance(v, str) and v[:1] in ("=", "#") else v for v in row]
        )
    workbook.save(saved := io.BytesIO())
    return saved.getvalue()


def _below_header(
    path: Path,
    name: str,
    rows: Iterable[Row],
    is_header: Callable[[list[str]], bool],
    delimiter: str = "",
) -> Sheet | None:
    filled = (row for row in rows if row[1].count("") < len(row[1]))
    for _, (_, cells) in zip(range(_HEADER_WITHIN_ROWS), filled, strict=False):
        if is_header(header := [as_text(cell) for cell in cells]):
            break
    else:
        return None
    sheet = Sheet(name, header, [], delimiter)
    for place, cells in filled:
        if len(cells) != len(header):
            if delimiter and any(cells[len(header) :]):
                cause = (
                    f"there are more cells than headings; put a cell with {delimiter!r} in quotes"
                )
                raise mistake(path, place, cause)
            cells = [*cells, *[""] * len(header)][: len(header)]
        if cells != header:
            sheet.rows.append((place, cells))
    return sheet


def _csv(path: Path, text: str, delimiter: str) -> Iterable[Row]:
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in rows:
            texts = map(tidy, cells)
            plain = [t[1:] if t[:1] == "'" and _LIKE_A_FORMULA.match(t) else t for t in texts]
            yield f"row {rows.line_num}", list(plain)
    except csv.Error as error:
        raise mistake(path, f"row {rows.line_num}", error) from error


def _workbook(path: Path) -> list[tuple[str, list[Row]]]:
    import openpyxl

    check_file(path)
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked_bytes = sum(member.file_size for member in archive.infolist())
        if unpacked_bytes > _MAX_UNPACKED_BYTES:
            raise ValueError(f"it unpacks to over {_MAX_UNPACKED_BYTES // 10**6} MB")
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            load = cache(partial(openpyxl.load_workbook, file, read_only=True))
            shown = [sheet for sheet in load().worksheets if sheet.sheet_state == "visible"]
            return [(one.title, _rows(load, one.title, named=len(shown) > 1)) for one in shown]
    except Exception as error:  # openpyxl lets through whatever a damaged part raises
        raise InputError(f"{path}: this is no readable .xlsx workbook ({error})") from error


def _rows(load: Callable[..., Any], title: str, *, named: bool) -> list[Row]:
    def cells(sheet: Any) -> list[Sequence[Any]]:
        sheet.reset_dimensions()  # some programs state them wrongly
        return [row[:_MAX_COLUMNS] for row in sheet.rows]

    rows = shown = cells(load()[title])
    if any(cell.data_type == "f" for row in rows for cell in row):
        shown = cells(load(data_only=True)[title])  # what the formulas came to
    where = f"sheet {title}, " if named else ""
    return [
        (f"{where}row {number}", [_cell(c, its.value) for c, its in zip(*pair, strict=False)])
        for number, pair in enumerate(zip(shown, rows, strict=True), 1)
    ]


def _cell(cell: Any, typed: object) -> Cell:
    value = cell.value
    if value is None:
        # A formula that was never worked out must not pass for an empty cell.
        return "" if typed is None or cell.data_type != "n" else str(typed)
    if isinstance(value, datetime) and value.year <= 1900:  # a day or more, in a clock format
        value = value - datetime(1899, 12, 31)
    if isinstance(value, time):
        value = datetime.combine(date.min, value) - datetime.min
    if isinstance(value, timedelta):
        return TimeCell(value.total_seconds(), "s" in cell.number_format.lower())
    if isinstance(value, date):
        return str(value).removesuffix(" 00:00:00")
    return float(value) if type(value) in (int, float) else tidy(str(value))
