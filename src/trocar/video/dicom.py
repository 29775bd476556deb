"""The video inside a DICOM file, read as if it were a file of its own.

Nothing that the header says about the patient leaves this module.
"""

import io
import os
import warnings
from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from trocar.errors import InputError

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_PREAMBLE_BYTES, _MAGIC = 128, b"DICM"
_PIXEL_DATA, _PIXEL_DATA_HEADER_BYTES = b"\xe0\x7f\x10\x00", 12
_ITEM_HEADER_BYTES = 8


class _Layout(NamedTuple):
    positions: list[int]  # of each fragment in the file
    starts: list[int]  # of each fragment in the video, and lastly the video's length
    frame_rate: float | None


def is_dicom(path: Path) -> bool:
    with path.open("rb", buffering=0) as file:
        return file.read(_PREAMBLE_BYTES + len(_MAGIC))[_PREAMBLE_BYTES:] == _MAGIC


def is_dicom_video(path: Path) -> bool:
    """False for DICOM stills, reports and directories too. Only the file's first lines are read."""
    if not is_dicom(path):
        return False
    from pydicom.filereader import read_file_meta_info  # slow to import
    from pydicom.uid import MPEGTransferSyntaxes

    try:
        with warnings.catch_warnings(action="ignore"):
            return read_file_meta_info(path).get("TransferSyntaxUID") in MPEGTransferSyntaxes
    except Exception as error:  # pydicom has no one error for bad bytes
        raise _damaged(path) from error


class DicomVideo(io.RawIOBase):
    """The fragments of the pixel data, end to end."""

    def __init__(self, path: Path):
        status = path.stat()
        layout = _layout(path, status.st_size, status.st_mtime_ns)
        self._positions, self._starts, self.frame_rate = layout
        self._file, self._place = path.open("rb", buffering=0), 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        self._place = max(offset + (0, self._place, self._starts[-1])[whence], 0)
        return self._place

    def readinto(self, buffer: "WriteableBuffer", /) -> int:
        room, filled = memoryview(buffer), 0
        while filled < len(room) and self._place < self._starts[-1]:
            fragment = bisect_right(self._starts, self._place) - 1
            self._file.seek(self._positions[fragment] + self._place - self._starts[fragment])
            left = self._starts[fragment + 1] - self._place
            if not (count := self._file.readinto(room[filled : filled + left])):
                break
            filled, self._place = filled + count, self._place + count
        return filled

    def close(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()
        super().close()


@lru_cache(maxsize=16)  # every decoding thread opens the file anew
def _layout(path: Path, size: int, modified_ns: int) -> _Layout:
    import pydicom

    if not is_dicom_video(path):
        raise InputError(f"{path}: is DICOM, but not MPEG-2, H.264 or HEVC video")
    try:
        # pydicom's warnings quote the values that they are about.
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            header = pydicom.dcmread(
                file, stop_before_pixels=True, specific_tags=["FrameTime", "CineRate"]
            )
            extents = _fragments(file, file_size=size)
            period_ms, rate = header.get("FrameTime"), header.get("CineRate")
            frame_rate = 1000 / float(period_ms) if period_ms else float(rate) if rate else None
    except Exception as error:
        raise _damaged(path) from error
    starts = list(accumulate((end - start for start, end in extents), initial=0))
    return _Layout([start for start, _ in extents], starts, frame_rate)


def _fragments(file: BinaryIO, *, file_size: int) -> list[tuple[int, int]]:
    """Where each begins and ends. A file that is cut short gives what it has."""
    from pydicom.encaps import parse_basic_offsets, parse_fragments

    if not file.read(_PIXEL_DATA_HEADER_BYTES).startswith(_PIXEL_DATA):
        raise ValueError("no pixel data")
    parse_basic_offsets(file)
    _, items = parse_fragments(file)
    file.seek(items[-1])
    last_length = int.from_bytes(file.read(_ITEM_HEADER_BYTES)[4:], "little")
    last_end = min(file.tell() + last_length, file_size)
    return [(item + _ITEM_HEADER_BYTES, end) for item, end in pairwise([*items, last_end])]


def _damaged(path: Path) -> InputError:
    return InputError(f"{path}: the DICOM file is damaged, or holds no pictures")
