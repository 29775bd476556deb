from datetime import time, timedelta

import openpyxl
import pytest

from tests.advice import raises_advised
from tests.labelled import rows_of, saved, workbook
from trocar.errors import InputError
from trocar.labels import read_all, read_timeline

CLEAN = [(0, 90.5, "Open"), (90.5, 1500, "Cut")]


@pytest.fixture
def read(tmp_path):
    def read(text, duration_s=1500, **options):
        file = saved(tmp_path / "op.csv", text)
        return rows_of(read_timeline(file, duration_s=duration_s, **options))

    return read


@pytest.mark.parametrize(
    "text",
    [
        "label,start,end\nOpen,0,90.5\nCut,90.5,1500",
        "\ufeffPHASE; Start Time (s) ;END\r\nOpen;0;90,5\r\n\r\n;;\r\nCut;90,5;1.500\r\n",
        "sep=;\nTheatre 4, Monday\n\nfrom;to;step\n0:00;1:30,5;Open\n1:30.5;0:25:00;Cut\n",
        'label,start,end\nOpen,0,"90,5"\nCut,"90,5","1 500,0"\nTotal,,1500\nChecked by the team\n',
        'label,start,end\nOpen,0,90.5\nlabel,start,end\nCut,90.5,"1,500"\nUnused phase,,\n',
        "startTime\tlabel\n90.5\tCut\n0\tOpen\n",
        "label,time\nOpen,0\nOpen,1\nCut,90.5\nEnd,1500\n",
        "label,start_ms,end_ms\nOpen,0,90500\nCut,90500,1500000",
        "label,start,duration (s)\nOpen,0,90.5\nCut,90.5,1409.5",
        "id,label,start [hh:mm:ss],end,source\n1,Open,0 s,1m30.5s,notes\n2,Cut,90.5s,25 min,notes",
        "label,start_frame,start,end_frame,end\nOpen,0,0,2262,90.5\nCut,2263,90.5,37500,1500",
        "label,start,end\n Open\u00a0,0,90.5\nCut\u200b,90.5,\n",
    ],
)
def test_tables_as_people_save_and_type_them(read, text):
    assert read(text) == CLEAN


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("Open,0,90,5", "row 2: there are more cells"),
        ("Open,0,10\nCut,soon,20", "row 3: 'soon' is not a time"),
        ("Open,0,1:75", "row 2: '1:75' is not a time"),
        ("Open,0,1.30.15", "row 2: '1.30.15' is not a time"),
        ("Open,-5,10", "row 2: '-5' is not a time"),
        ("Open,0,1e99", "row 2: .* no time in a recording"),
        ("Open,20,10", "row 2: it ends at 10 s"),
        ("Open,,10", "row 2: the start is missing"),
        (",0,10", "row 2: the label has no name"),
        ("Open,0,\nCut,0,", "row 3: it starts together with row 2"),
        ('Open,0,"1,250"', "row 2: 1,250 could be 1250 or a fraction"),
        ("Open,0,100\nCut,100,37500", "row 3: the labels run to 10:25:00.*frames"),
        ("Open,00:00:00,01:30:00\nCut,01:30:00,20:00:00", "row 2: .*--unit m:ss"),
        ("", "no labels"),
    ],
)
def test_a_doubtful_row_is_named(read, rows, message):
    with raises_advised(InputError, match=f"op.csv.*{message}"):
        read(f"label,start,end\n{rows}\n")


def test_two_tables_side_by_side_are_refused(read):
    with pytest.raises(InputError, match="both give the"):
        read("label,start,label,start\nOpen,0,Cut,5")


def test_frames_need_a_rate_and_a_rate_needs_frames(read):
    with raises_advised(InputError, match="--fps"):
        read("label,start_frame,end_frame\na,0,49")
    with raises_advised(InputError, match="--unit frames"):
        read("label,start,end\na,0,49", fps=25)
    both = [(0, 2, "a"), (2, 4, "b")]
    assert read("label,start,end\na,0,49\nb,50,99", fps=25, unit="frames") == both
    assert read("label,start_frame,end_frame\na,0,50\nb,50,100", fps=25) == both


def test_a_unit_mends_what_a_spreadsheet_made_of_minutes(read):
    text = "label,start,end\na,00:00:00,01:30:00\nb,1:30,25:00:00"
    assert read(text, unit="m:ss") == [(0, 90, "a"), (90, 1500, "b")]


def test_excels_own_time_cells(tmp_path):
    rows = [
        ["Theatre 4"],
        [],
        ["Label", "Start", "End"],
        ["Open", time(0), time(0, 1, 30, 500_000)],
    ]
    rows.append(["Cut", 90.5, timedelta(minutes=25)])
    assert rows_of(read_timeline(workbook(tmp_path / "op.xlsx", rows))) == CLEAN


def test_minutes_and_seconds_that_excel_took_for_hours(tmp_path):
    rows = [["label", "start", "end"], ["a", time(0), time(1, 30)]]
    rows.append(["b", time(1, 30), timedelta(hours=25, minutes=30)])
    file = workbook(tmp_path / "op.xlsx", rows, time_format="[h]:mm")
    assert rows_of(read_timeline(file, duration_s=1600)) == [(0, 90, "a"), (90, 1530, "b")]


def test_hours_or_minutes_is_asked_when_both_fit(tmp_path):
    rows = [["label", "start", "end"], ["a", time(0), time(0, 45)]]
    file = workbook(tmp_path / "op.xlsx", rows, time_format="h:mm")
    with raises_advised(InputError, match="--unit m:ss or --unit h:mm"):
        read_timeline(file, duration_s=3600)
    assert read_timeline(file, duration_s=3600, unit="h:mm").end_s == 2700
    assert read_timeline(file, duration_s=3600, unit="m:ss").end_s == 45


def test_a_formula_with_no_result_is_not_an_empty_cell(tmp_path):
    file = workbook(tmp_path / "op.xlsx", [["label", "start", "end"], ["a", 0, "=B2+5"]])
    with pytest.raises(InputError, match=r"row 2: '=B2\+5' is not a time"):
        read_timeline(file, duration_s=60)


def test_a_case_named_once_holds_for_the_rows_below(tmp_path):
    file = saved(tmp_path / "all.csv", "video,label,start,end\nx,a,0,1\n,b,1,2\ny,a,0,3\nX,c,2,3")
    found = {one.case: len(one.entries) for one in read_all([file]).annotations}
    assert found == {"x": 3, "y": 1}


def test_a_sheet_for_each_case(tmp_path):
    book = openpyxl.Workbook()
    for name in ("x", "y"):
        sheet = book.create_sheet(name)
        sheet.append(["label", "start"])
        sheet.append(["a", 0])
    book.save(file := tmp_path / "all.xlsx")
    assert [one.case for one in read_all([file]).annotations] == ["x", "y"]


def test_a_csv_that_excel_saved_of_typed_minutes(read):
    both = [(0, 90, "a"), (90, 1500, "b")]
    assert read("label,start,end\na,00:00,01:30\nb,01:30,25:00:00") == both
    assert read("label,start,end\na,00:00:00,01:30:00\nb,01:30:00,25:00:00") == both


def test_true_times_shown_without_their_seconds_stay_true(tmp_path):
    rows = [["label", "start", "end"], ["a", time(0, 1, 30), time(0, 2)]]
    file = workbook(tmp_path / "op.xlsx", rows, time_format="h:mm")
    assert rows_of(read_timeline(file)) == [(90, 120, "a")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("label,start\na,0\nb,4.30\nc,21.15", "would fill as minutes"),
        ("label,start,end\na,0,0.00104\nb,0.00104,0.0173", "fractions of a day"),
        ("label,start,Ende\na,0,50\nb,90,1500", "'Ende' looks like the labels' ends"),
        ("label,minutes,seconds\na,0,0\nb,1,90", "both give the start"),
    ],
)
def test_tables_that_would_be_misread_are_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_row_for_each_second_labels_those_seconds_and_no_others(read):
    seconds = [*range(100), *range(200, 300)]
    text = "time,phase\n" + "".join(f"{s},{'Open' if s < 50 else 'Cut'}\n" for s in seconds)
    assert read(text) == [(0, 50, "Open"), (50, 100, "Cut"), (200, 300, "Cut")]


def test_minutes_and_seconds_typed_with_a_point(read):
    rows = "a,0,1.30\nb,1.3,12.45\nc,12.45,25"
    expected = [(0, 90, "a"), (90, 765, "b"), (765, 1500, "c")]
    with raises_advised(InputError, match=r"--unit m:ss if 1\.30 means 1:30"):
        read("label,start,end\n" + rows)
    assert read("label,start,end\n" + rows, unit="m:ss") == expected
    assert read("label,start (mm.ss),end (mm.ss)\n" + rows) == expected
    for rows in ("a,0,1.75", "a,0,90", "a,0.30,1:30"):
        with pytest.raises(InputError, match="is not m:ss"):
            read("label,start,end\n" + rows, unit="m:ss")
