"""CSV and xlsx files as rows of cells."""

import csv
import io
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from functools import cache, lru_cache, partial
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import Any

from trocar.errors import InputError, UsageError
from trocar.labels import workbook_limits as limits
from trocar.labels.annotation import mistake
from trocar.labels.lines import LIKE_A_TIME, RANGE, STILL, cells_of_lines
from trocar.labels.names import tidy
from trocar.labels.text import check_file, read_text

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
OTHER_SPREADSHEETS = (".xls", ".ods", ".numbers")
_HEADER_WITHIN_ROWS = 50
MAX_COLUMNS = 256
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
    titles: list[list[str]] = field(default_factory=list)  # the rows above the header
    doubt: str = ""  # why a person should confirm what its columns hold


def read_sheets(path: Path, is_header: Callable[[list[str]], bool]) -> list[Sheet]:
    """The tables of a file whose header passes a test. Title rows above it are passed over."""
    if (suffix := path.suffix.lower()) in OTHER_SPREADSHEETS:
        raise InputError(f"{path}: {suffix} files are not read; save it as .xlsx or as CSV")
    if suffix in WORKBOOK_SUFFIXES:
        with warnings.catch_warnings(action="ignore"):  # openpyxl's, of features that it drops
            book = _Workbook(path)
            sheets = [_below_header(path, one, book.rows(one), is_header) for one in book.titles]
        return [sheet for sheet in sheets if sheet]
    text = read_text(path)
    for delimiter in ",;\t|":
        if sheet := _below_header(path, "", _csv(path, text, delimiter), is_header, delimiter):
            return [sheet]
    return []


def read_timed_sheets(path: Path) -> list[Sheet]:
    """The tables of a file whose rows hold numbers or times, whatever their headings, if any."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        with warnings.catch_warnings(action="ignore"):
            book = _Workbook(path)
            sheets = [_timed_sheet(one, book.rows(one)) for one in book.titles]
        return [sheet for sheet in sheets if sheet]
    text = read_text(path)

    def rows(delimiter: str) -> Iterable[Row]:
        return _words(text) if delimiter == " " else _csv(path, text, delimiter)

    def times_found(delimiter: str) -> int:
        first = (cells for _, cells in islice(rows(delimiter), _HEADER_WITHIN_ROWS))
        return sum(sum(map(_count_times, cells)) for cells in first if _is_timed(cells))

    delimiter = max("\t;,| &", key=times_found)
    return [sheet] if (sheet := _timed_sheet("", rows(delimiter), delimiter)) else []


def is_like_a_time(cell: Cell) -> bool:
    return not isinstance(cell, str) or bool(LIKE_A_TIME.fullmatch(cell))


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

    if len(rows) > (most := limits.MAX_SHEET_ROWS):
        raise UsageError(f"a sheet holds {most:,} rows, not {len(rows):,}; write CSV")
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
    titles = []
    for _, (_, cells) in zip(range(_HEADER_WITHIN_ROWS), filled, strict=False):
        if is_header(header := [as_text(cell) for cell in cells]):
            break
        titles.append([*header, ""])
    else:
        return None
    sheet = Sheet(name, header, [], delimiter, titles)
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


def _timed_sheet(name: str, rows: Iterable[Row], delimiter: str = "") -> Sheet | None:
    filled = (row for row in rows if row[1].count("") < len(row[1]))
    first = list(islice(filled, _HEADER_WITHIN_ROWS))
    if _says_one_word_again([cells for _, cells in first]):
        return Sheet(name, [""], [(place, cells[:1]) for place, cells in chain(first, filled)])
    above = list(takewhile(lambda row: not _is_timed(row[1]), first))
    below = first[len(above) :]
    if not below or sum(_is_timed(cells) for _, cells in below) < len(below) / 2:
        return None
    width = min(max(len(cells) for _, cells in first), MAX_COLUMNS)

    def fitted(cells: list[Cell]) -> list[Cell]:
        return cells if len(cells) == width else [*cells, *[""] * width][:width]

    headings = above[-1][1] if above else []
    if len(headings) - headings.count("") < 2:  # a title
        headings = []
    body = [(place, fitted(cells)) for place, cells in chain(below, filled)]
    return Sheet(name, list(map(as_text, fitted(headings))), body, delimiter)


def _says_one_word_again(rows: list[list[Cell]]) -> bool:
    """As a file does that has each frame's label on a line, and nothing else."""
    labels = {as_text(cells[0]) for cells in rows}
    is_lone = not any(any(cells[1:]) for cells in rows) and not re.search("[,;|]", "".join(labels))
    return is_lone and len(rows) > max(10, 2 * len(labels))


def _is_timed(cells: list[Cell]) -> bool:
    return len(cells) - cells.count("") > 1 and any(map(_count_times, cells))


def _count_times(cell: Cell) -> int:
    if is_like_a_time(cell) or STILL.fullmatch(str(cell)):
        return 1
    return 2 * bool(RANGE.fullmatch(str(cell)))


def _words(text: str) -> Iterator[Row]:
    for number, cells in enumerate(cells_of_lines(text), start=1):
        yield f"row {number}", list(cells)


def _csv(path: Path, text: str, delimiter: str) -> Iterable[Row]:
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in rows:
            texts = map(tidy, cells)
            plain = [t[1:] if t[:1] == "'" and _LIKE_A_FORMULA.match(t) else t for t in texts]
            yield f"row {rows.line_num}", list(plain)
    except csv.Error as error:
        raise mistake(path, f"row {rows.line_num}", error) from error


class _Workbook:
    """The rows of a workbook's visible sheets, parsed only as far as they are asked for."""

    def __init__(self, path: Path) -> None:
        import openpyxl

        check_file(path)
        self._path = path
        self._cell_count = 0
        with self._explaining():
            file = limits.checked_copy(path)
            self._load = cache(
                partial(openpyxl.load_workbook, file, read_only=True, keep_links=False)
            )
            sheets = self._load().worksheets
        self.titles: list[str] = [one.title for one in sheets if one.sheet_state == "visible"]

    def rows(self, title: str) -> Iterator[Row]:
        where = f"sheet {title}, " if len(self.titles) > 1 else ""
        results = None  # what the formulas came to, which takes a second reading
        with self._explaining():
            for number, row in _numbered(self._load()[title]):
                self._count(number, row)
                shown = typed = row[:MAX_COLUMNS]
                if any(cell.data_type == "f" for cell in typed):
                    results = results or _numbered(self._load(data_only=True)[title])
                    shown = next(cells for at, cells in results if at == number)
                if typed:
                    pairs = zip(shown, typed, strict=False)
                    yield f"{where}row {number}", [_cell(cell, its.value) for cell, its in pairs]

    def _count(self, number: int, row: Sequence[Any]) -> None:
        self._cell_count += min(len(row), MAX_COLUMNS) or 1
        if self._cell_count > limits.MAX_CELLS:
            raise limits.over_limit(self._path, f"{limits.MAX_CELLS:,} cells")
        if number > limits.MAX_SHEET_ROWS:
            raise limits.over_limit(self._path, f"{limits.MAX_SHEET_ROWS:,} rows in a sheet")
        if len(row) > limits.MAX_SHEET_COLUMNS:
            raise limits.over_limit(self._path, f"{limits.MAX_SHEET_COLUMNS:,} cells in a row")

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # openpyxl lets through whatever a damaged part raises
            cause = tidy(str(error))[:200]
            raise InputError(
                f"{self._path}: this is no readable .xlsx workbook ({cause})"
            ) from error


def _numbered(sheet: Any) -> Iterator[tuple[int, Sequence[Any]]]:
    sheet.reset_dimensions()  # some programs state them wrongly
    return enumerate(sheet.rows, 1)


@lru_cache(maxsize=1024)  # one shared text may fill any number of cells
def _cell_text(text: str) -> str:
    if len(text) > limits.MAX_CELL_LETTERS:
        raise ValueError(f"a cell has over {limits.MAX_CELL_LETTERS:,} letters")
    return tidy(text)


def _cell(cell: Any, typed: object) -> Cell:
    value = cell.value
    if value is None:
        # A formula that was never worked out must not pass for an empty cell.
        return "" if typed is None or cell.data_type != "n" else str(typed)
    if isinstance(value, datetime) and value.year <= 1900:  # a day or more, in a clock format
        value = value - datetime(1899, 12, 31)
    elif isinstance(value, datetime) and value.year == 1904:  # the same, in a Mac's date system
        value = value - datetime(1904, 1, 1)
    if isinstance(value, time):
        value = datetime.combine(date.min, value) - datetime.min
    if isinstance(value, timedelta):
        return TimeCell(value.total_seconds(), "s" in cell.number_format.lower())
    if isinstance(value, date):
        return str(value).removesuffix(" 00:00:00")
    return float(value) if type(value) in (int, float) else _cell_text(str(value))
