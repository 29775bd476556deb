"""The limits of an xlsx workbook, checked on its bytes before any of its XML is parsed.

A workbook is a zip, so a small file can hold XML that takes minutes and gigabytes to parse.
"""

import io
import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree

from trocar.errors import InputError

MAX_UNPACKED_BYTES = 200_000_000
MAX_PACKING_RATIO = 100
MAX_PARTS = 5_000
MAX_SHEET_ROWS = 1_048_576  # Excel's
MAX_SHEET_COLUMNS = 16_384  # Excel's
MAX_CELL_LETTERS = 32_767  # Excel's
MAX_CELLS = 5_000_000  # the empty ones to the left of a filled one included
MAX_ROW_BYTES = 2_000_000
# XML elements by the kind of part. A cell takes two or three, and a shared text two.
MAX_ELEMENTS = {"cells": 10_000_000, "texts": 400_000, "styles and settings": 100_000}

_ANY_RATIO_BYTES = 2_000_000
_NEVER_READ = re.compile(
    r"xl/(calcChain|chart|comments|drawings|embeddings|externalLinks|media|model|pivot|printer|vba)"
)
_LINK = re.compile(rb"<(?:\w+:)?(?:sheet|Relationship)\s")
_LAST_ROW = re.compile(rb".*<(?:\w+:)?row\b", re.DOTALL)


def over_limit(path: Path, what: str) -> InputError:
    return InputError(f"{path}: a workbook has at most {what}; save the table alone, or as CSV")


def checked_copy(path: Path) -> io.BytesIO:
    """The workbook's parts in an uncompressed zip, so that only what was checked is read."""
    elements = dict.fromkeys(MAX_ELEMENTS, 0)
    with zipfile.ZipFile(path) as archive, zipfile.ZipFile(copy := io.BytesIO(), "w") as checked:
        parts = [part for part in archive.infolist() if not _NEVER_READ.match(part.filename)]
        _check_sizes(path, parts)
        for part in parts:
            with archive.open(part) as file:
                xml = file.read(part.file_size)  # with no size, it unpacks past the stated one
            if b"<!DOCTYPE" in xml:
                raise ValueError("its XML has a document type, which can multiply its size")
            kind = _kind_of(part.filename)
            elements[kind] += xml.count(b"<") - xml.count(b"</")
            if elements[kind] > MAX_ELEMENTS[kind]:
                raise over_limit(path, f"{MAX_ELEMENTS[kind]:,} XML elements of {kind}")
            if kind == "cells":
                _check_rows(path, xml)
            if kind != "cells":
                _check_links(xml)
            checked.writestr(part.filename, xml)
    return copy


def _check_sizes(path: Path, parts: list[zipfile.ZipInfo]) -> None:
    if len(parts) > MAX_PARTS:
        raise over_limit(path, f"{MAX_PARTS:,} parts")
    if any(part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for part in parts):
        raise ValueError("it is packed in a way that no spreadsheet uses")
    unpacked_bytes = sum(part.file_size for part in parts)
    if unpacked_bytes > MAX_UNPACKED_BYTES:
        raise over_limit(path, f"{MAX_UNPACKED_BYTES // 10**6} MB when unpacked")
    if unpacked_bytes > max(_ANY_RATIO_BYTES, MAX_PACKING_RATIO * path.stat().st_size):
        raise over_limit(path, f"{MAX_PACKING_RATIO} times its size when unpacked")


def _check_links(xml: bytes) -> None:
    """A part counts once towards the limits, so it may stand for only one sheet."""
    if not _LINK.search(xml):
        return
    links = [
        value.rpartition("/")[2]
        for element in ElementTree.fromstring(xml).iter()
        for key, value in element.items()
        if (element.tag.rpartition("}")[2] == "sheet" and key.rpartition("}")[2] == "id")
        or (key == "Target" and element.get("Type", "").endswith("sheet"))
    ]
    if len(set(links)) < len(links):
        raise ValueError("it lists one sheet several times")


def _kind_of(name: str) -> str:
    if re.search(r"sheet[^/]*\.xml$|worksheets/[^/]*$", name, re.IGNORECASE):
        return "cells"
    return "texts" if "sharedstrings" in name.lower() else "styles and settings"


def _check_rows(path: Path, sheet: bytes) -> None:
    if sheet.count(b"<row ") + sheet.count(b"<row>") + sheet.count(b"<row/") > MAX_SHEET_ROWS:
        raise over_limit(path, f"{MAX_SHEET_ROWS:,} rows in a sheet")
    position = 0
    while len(sheet) - position > MAX_ROW_BYTES:
        if not (row := _LAST_ROW.match(sheet, position, position + MAX_ROW_BYTES)):
            raise over_limit(path, f"{MAX_ROW_BYTES // 10**6} MB in one row")
        position = row.end()
