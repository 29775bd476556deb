"""Label files as text."""

from pathlib import Path

from trocar.errors import InputError


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        row = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, row {row}: this is not UTF-8 text; save the file with the UTF-8 encoding "
            f'(in Excel, as "CSV UTF-8" or as .xlsx)'
        ) from error


def words_by_row(text: str) -> list[tuple[int, list[str]]]:
    """The rows that are not blank, each with its number and its words."""
    rows = enumerate(map(str.split, text.split("\n")), start=1)
    return [(number, words) for number, words in rows if words]
