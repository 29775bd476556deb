"""Reading zip files from elsewhere, which may unpack to far more than they seem to hold."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, TypeError, ValueError)
"""What reading a damaged or foreign zip may raise."""

_ALWAYS_BYTES, _MOST_RATIO = 50_000_000, 20
_ALWAYS_VALUES, _VALUES_A_BYTE = 4_000_000, 1
_REPACK = "if you trust it, unzip it and zip it again without compression"


@contextmanager
def open_zip(file: Path) -> Iterator[zipfile.ZipFile]:
    """Raises ValueError if it would unpack to over 50 MB and to over 20 times its own size."""
    with zipfile.ZipFile(file) as archive:
        entries = archive.infolist()
        # Other methods cannot be unpacked a little at a time.
        if {one.compress_type for one in entries} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
            raise ValueError(f"it is packed by an unusual method; {_REPACK}")
        if _is_too_large(unpacked := sum(one.file_size for one in entries), file.stat().st_size):
            raise ValueError(f"it unpacks to {unpacked // 10**6:,} MB; {_REPACK}")
        yield archive


def read_entry(archive: zipfile.ZipFile, name: str) -> bytes:
    """Unlike `ZipFile.read`, this unpacks no more than the entry's stated size."""
    with archive.open(name) as entry:
        return entry.read(archive.getinfo(name).file_size + 1)


def read_json(archive: zipfile.ZipFile, name: str) -> Any:
    """Values are counted before they are parsed, since each takes far more memory than its text."""
    entry = archive.getinfo(name)
    packed = min(entry.compress_size, archive.start_dir)
    if _is_too_large(entry.file_size, packed):
        raise ValueError(f"its {name} unpacks to {entry.file_size // 10**6:,} MB; {_REPACK}")
    text = read_entry(archive, name)
    if (values := _values_in(text)) > max(_ALWAYS_VALUES, _VALUES_A_BYTE * packed):
        raise ValueError(f"its {name} unpacks to {values:,} values; {_REPACK}")
    return json.loads(text)


def write_json(archive: zipfile.ZipFile, name: str, text: str) -> None:
    """Compressed, unless it is so long that `read_json` might then refuse it."""
    data = text.encode()
    is_small = len(data) <= _ALWAYS_BYTES // 2 and _values_in(data) <= _ALWAYS_VALUES
    archive.writestr(name, data, zipfile.ZIP_DEFLATED if is_small else zipfile.ZIP_STORED)


def _is_too_large(unpacked: int, packed: int) -> bool:
    return unpacked > max(_ALWAYS_BYTES, _MOST_RATIO * packed)


def _values_in(text: bytes) -> int:
    return sum(map(text.count, (b",", b":", b"[", b"{")))
