"""A small workbook that would take minutes or gigabytes is refused at once."""

import random
import time
import zipfile

import pytest

from tests.labelled import rows_of, workbook
from trocar.labels import read_all, read_timeline

SHEET, TEXTS, STYLES = "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml", "xl/styles.xml"
ROWS_END = b"</sheetData>"
SAME_SHEET = (
    b'<sheet xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships" '
    b'name="again" sheetId="2" r:id="rId1"/>'
)


def swollen(path, part, before, addition, *, padding_bytes=1_000_000):
    """A good workbook with more XML in one part, and noise that lowers its packing ratio."""
    good = workbook(path.with_name("good.xlsx"), [["label", "start", "end"], ["a", 0, 1]])
    with (
        zipfile.ZipFile(good) as source,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target,
    ):
        for name in source.namelist():
            xml = source.read(name)
            assert name != part or before in xml
            target.writestr(name, xml.replace(before, addition + before) if name == part else xml)
        if part not in source.namelist():
            target.writestr(part, addition)
        target.writestr("xl/media/image1.png", random.Random(0).randbytes(padding_bytes))
    return path


def text_cell(letters):
    return b'<c t="inlineStr"><is><t>' + b"a" * letters + b"</t></is></c>"


SWELLINGS = {
    "2 MB in one row": lambda: (SHEET, ROWS_END, b"<row>" + b"<c><v>1</v></c>" * 10**6 + b"</row>"),
    "16,384 cells in a row": lambda: (SHEET, ROWS_END, b"<row>" + b"<c/>" * 20_000 + b"</row>"),
    "at most 1,048,576 rows": lambda: (SHEET, ROWS_END, b'<row r="2000000000"><c/></row>'),
    "1,048,576 rows in a sheet": lambda: (SHEET, ROWS_END, b"<row/>" * 2 * 10**6),
    "5,000,000 cells": lambda: (SHEET, ROWS_END, b'<row><c r="IV1"/></row>' * 30_000),
    "elements of cells": lambda: (SHEET, ROWS_END, (b"<row>" + b"<c/>" * 10**4 + b"</row>") * 1001),
    "elements of texts": lambda: (TEXTS, b"</sst>", b"<si><t>a</t></si>" * 10**6),
    "elements of styles": lambda: (STYLES, b"</cellXfs>", b"<xf/>" * 10**6),
    "32,767 letters": lambda: (SHEET, ROWS_END, b"<row>" + text_cell(40_000) + b"</row>"),
    "200 MB when unpacked": lambda: (TEXTS, b"</sst>", b" " * 201_000_000),
    "one sheet several times": lambda: ("xl/workbook.xml", b"</sheets>", SAME_SHEET * 5000),
    "document type": lambda: (SHEET, b"<worksheet", b'<!DOCTYPE a [<!ENTITY b "c">]>'),
}


@pytest.mark.parametrize("cause", SWELLINGS)
def test_a_workbook_past_a_limit_is_refused_quickly(tmp_path, cause):
    file = swollen(tmp_path / "op.xlsx", *SWELLINGS[cause]())
    started_s = time.process_time()
    (failure,) = read_all([file]).failures
    assert cause in failure
    assert time.process_time() - started_s < 5


def test_a_workbook_that_packs_too_well_is_refused(tmp_path):
    file = swollen(tmp_path / "op.xlsx", SHEET, ROWS_END, b" " * 10**7, padding_bytes=0)
    assert "100 times its size" in read_all([file]).failures[0]


def test_a_huge_stated_size_or_a_last_row_far_down_does_no_harm(tmp_path):
    far = swollen(
        tmp_path / "a.xlsx", SHEET, ROWS_END, b'<row r="1048576"><c r="XFD1048576"/></row>'
    )
    stated = swollen(tmp_path / "b.xlsx", SHEET, b"<dimension", b'<dimension ref="A1:XFD1048576"/>')
    assert rows_of(read_timeline(far)) == rows_of(read_timeline(stated)) == [(0, 1, "a")]
