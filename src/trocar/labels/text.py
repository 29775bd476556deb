"""Label files as text, and how large they may be."""

from collections.abc import Sequence
from pathlib import Path

from trocar.errors import InputError
from trocar.labels.annotation import NotLabelsError

MAX_FILE_BYTES = 100_000_000
MAX_ROWS = 2_500_000  # ten hours at 60 rows a second are fewer
# What Excel and Notepad write. Among all encodings, a short file would too often get a rare one.
USUAL_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16"),
    *("cp1250", "cp1251", "cp1252", "cp1254", "cp932", "cp949", "gb18030"),
)


def check_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise NotLabelsError(
            f"{path}: such a file has at most {MAX_FILE_BYTES // 10**6} MB, not {size / 10**6:.1f}"
        )


def read_text(path: Path, *, encodings: Sequence[str] | None = USUAL_ENCODINGS) -> str:
    """A file's text. `encodings` are those to choose from; None allows any."""
    import chardet

    check_file(path)
    found = chardet.detect(path.read_bytes(), max_bytes=MAX_FILE_BYTES, include_encodings=encodings)
    try:
        if found["encoding"] is None:
            raise UnicodeError
        text = path.read_text(encoding=found["encoding"])
    except UnicodeError as error:
        raise InputError(
            f"{path}: this is not text, or is damaged; save it again, as UTF-8 or as .xlsx"
        ) from error
    if path.suffix.lower() != ".json" and (rows := text.count("\n")) > MAX_ROWS:
        raise NotLabelsError(f"{path}: such a file has at most {MAX_ROWS:,} rows, not {rows:,}")
    return text
