"""Label files as text, and how large they may be."""

from pathlib import Path

from trocar.errors import InputError
from trocar.labels.annotation import NotLabelsError

MAX_FILE_BYTES = 100_000_000
MAX_ROWS = 2_500_000  # ten hours at 60 rows a second are fewer


def check_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise NotLabelsError(
            f"{path}: such a file has at most {MAX_FILE_BYTES // 10**6} MB, not {size / 10**6:.1f}"
        )


def read_text(path: Path) -> str:
    check_file(path)
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        row = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, row {row}: this is not UTF-8 text; save the file with the UTF-8 encoding "
            f'(in Excel, as "CSV UTF-8" or as .xlsx)'
        ) from error
    if path.suffix.lower() != ".json" and (rows := text.count("\n")) > MAX_ROWS:
        raise NotLabelsError(f"{path}: such a file has at most {MAX_ROWS:,} rows, not {rows:,}")
    return text
