"""A table of cases' fields: a column that names the case, and a column for each field."""

from pathlib import Path
from typing import NamedTuple

from trocar.errors import InputError
from trocar.labels.annotation import mistake
from trocar.labels.columns import find_columns
from trocar.labels.names import is_formula_error, name_key
from trocar.labels.sheets import as_text, read_sheets


class FieldRow(NamedTuple):
    place: str
    case: str
    fields: dict[str, str]  # without the empty cells, and those whose formula failed


def read(path: Path, *, case_column: str | None = None) -> list[FieldRow]:
    """`case_column` is the heading over the cases' names, if it is not one of the usual ones."""

    def place_of_case(header: list[str]) -> int | None:
        if sum(map(bool, header)) < 2:
            return None
        if case_column is None:
            return next((one.index for one in find_columns(header).get("case", ())), None)
        keys, wanted = list(map(name_key, header)), name_key(case_column)
        return keys.index(wanted) if wanted in keys else None

    sheets = read_sheets(path, lambda header: place_of_case(header) is not None)
    if not sheets:
        raise InputError(
            f"{path}: no row of headings has a `{case_column or 'case'}` column "
            "and a field beside it",
            code="needs_case_column",
        )
    rows = []
    for sheet in sheets:
        keys = [name_key(heading) for heading in sheet.header]
        if twice := [key for key in keys if key and keys.count(key) > 1]:
            raise InputError(f"{path}: two columns are headed {twice[0]!r}; rename one")
        of_case = place_of_case(sheet.header) or 0
        for place, cells in sheet.rows:
            fields = {
                heading: as_text(cell)
                for index, (heading, cell) in enumerate(zip(sheet.header, cells, strict=True))
                if heading and cell != "" and index != of_case and not is_formula_error(str(cell))
            }
            if fields and cells[of_case] == "":
                raise mistake(path, place, "the case is missing")
            if fields:
                rows.append(FieldRow(place, as_text(cells[of_case]), fields))
    return rows


def headings(path: Path) -> list[str]:
    """Those of a table's first row of several cells, for a person to choose the case's from."""
    sheets = read_sheets(path, lambda header: sum(map(bool, header)) > 1)
    return [heading for sheet in sheets[:1] for heading in sheet.header if heading]
