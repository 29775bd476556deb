"""A table of cases' fields: a column that names the case, and a column for each field."""

from pathlib import Path
from typing import NamedTuple

from trocar.errors import InputError
from trocar.labels.annotation import mistake
from trocar.labels.columns import find_columns
from trocar.labels.names import name_key
from trocar.labels.sheets import as_text, read_sheets


class FieldRow(NamedTuple):
    place: str
    case: str
    fields: dict[str, str]  # without the empty cells


def read(path: Path) -> list[FieldRow]:
    sheets = read_sheets(path, _is_header)
    if not sheets:
        raise InputError(f"{path}: no row of headings has a `case` column and a field beside it")
    rows = []
    for sheet in sheets:
        keys = [name_key(heading) for heading in sheet.header]
        if twice := [key for key in keys if key and keys.count(key) > 1]:
            raise InputError(f"{path}: two columns are headed {twice[0]!r}; rename one")
        case_column = find_columns(sheet.header)["case"][0].index
        for place, cells in sheet.rows:
            fields = {
                heading: as_text(cell)
                for index, (heading, cell) in enumerate(zip(sheet.header, cells, strict=True))
                if heading and cell != "" and index != case_column
            }
            if fields and cells[case_column] == "":
                raise mistake(path, place, "the case is missing")
            if fields:
                rows.append(FieldRow(place, as_text(cells[case_column]), fields))
    return rows


def _is_header(header: list[str]) -> bool:
    return "case" in find_columns(header) and sum(map(bool, header)) > 1
