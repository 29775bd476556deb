from datetime import datetime

import pytest

from tests.labelled import catalogue, saved, workbook
from trocar.errors import InputError, UsageError


def test_fields_come_from_a_theatres_list(library, tmp_path):
    first, second = catalogue(library, "001"), catalogue(library, "op2")
    rows = [
        ["Theatre list"],
        ["Video", "Surgeon", "Date", "ASA"],
        [1, "Ab C", datetime(2026, 3, 4), 2],
    ]
    rows += [["op2.mp4", "ab c", None, None], ["op3", "D", None, None]]

    report = library.import_fields(workbook(tmp_path / "list.xlsx", rows))

    assert (report.cases, report.unpaired) == (["001", "op2"], ["op3"])
    assert library.fields() == {
        "001": {"surgeon": "Ab C", "date": "2026-03-04", "asa": "2"},
        "op2": {"surgeon": "Ab C"},
    }
    assert library.cases(fields={"Surgeon": "AB C"}) == [first, second]
    library.set_fields("001", {"surgeon": ""})
    assert library.cases(fields={"surgeon": "Ab C"}) == [second]
    with pytest.raises(UsageError, match="the fields are: asa, date, surgeon"):
        library.cases(fields={"site": "x"})


def test_a_table_that_contradicts_itself_changes_nothing(library, tmp_path):
    catalogue(library, "op")
    with pytest.raises(InputError, match="row 3: the surgeon of op is 'B' here and 'A' above"):
        library.import_fields(saved(tmp_path / "list.csv", "case;surgeon\nop;A\nop;B"))
    assert library.fields() == {"op": {}}


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("list.xls", "", "save it as .xlsx or as CSV"),
        ("list.csv", f"case,note\nop,{'x' * 2001}", "row 2: the note has 2,001 letters"),
        ("list.csv", "\n" * 2_500_001, "at most 2,500,000 rows"),
    ],
    ids=["format", "value", "rows"],
)
def test_a_table_that_cannot_be_taken_is_explained(library, tmp_path, name, text, cause):
    catalogue(library, "op")
    with pytest.raises(InputError, match=cause):
        library.import_fields(saved(tmp_path / name, text))
