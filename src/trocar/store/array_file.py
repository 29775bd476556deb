"""Partial reads of a safetensors file, which its own library would copy whole or keep open."""

import json
import math
import mmap
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trocar.store.arrays import damaged
from trocar.training import Arrays

_DTYPES = {"I8": "<i1", "I16": "<i2", "I32": "<i4", "U64": "<u8", "F32": "<f4", "F64": "<f8"}
_LONGEST_HEADER = 1 << 16
_READING = os.O_RDONLY | getattr(os, "O_BINARY", 0)


class ArrayFile:
    def __init__(self, file: Path) -> None:
        self._file = file
        try:
            with file.open("rb") as stored:
                header_bytes = int.from_bytes(stored.read(8), "little")
                header = json.loads(stored.read(min(header_bytes, _LONGEST_HEADER)))
            self._layout = {
                name: (np.dtype(_DTYPES[a["dtype"]]), a["shape"], 8 + header_bytes + offsets[0])
                for name, a in header.items()
                if (offsets := a.get("data_offsets"))
            }
        except (FileNotFoundError, ValueError, KeyError) as error:
            raise damaged(file) from error

    def read(self, name: str, rows: Iterable[tuple[int, int]] | None = None) -> NDArray[Any]:
        """An array, or its rows from each first to each stop, end to end. No file stays open."""
        try:
            dtype, (count, *row), offset = self._layout[name]
            # A search makes hundreds of small reads, and a file object would double their cost.
            stored = os.open(self._file, _READING)
        except (FileNotFoundError, KeyError) as error:
            raise damaged(self._file) from error
        row_bytes, pieces, wanted = math.prod(row) * dtype.itemsize, [], 0
        try:
            for first, stop in [(0, count)] if rows is None else rows:
                os.lseek(stored, offset + first * row_bytes, os.SEEK_SET)
                pieces.append(os.read(stored, (stop - first) * row_bytes))
                wanted += stop - first
        finally:
            os.close(stored)
        if len(data := b"".join(pieces)) != wanted * row_bytes:
            raise damaged(self._file)
        return np.ndarray((wanted, *row), dtype, data)

    def mapped(self) -> Arrays:
        """Every array, mapped into memory. That holds the file open while any of them is in use.

        On Windows they are read instead: a server's map would keep an erased case's data on disk.
        """
        try:
            with self._file.open("rb") as stored:
                if sys.platform == "win32":
                    content = stored.read()
                else:
                    content = mmap.mmap(stored.fileno(), 0, access=mmap.ACCESS_READ)
            return {
                name: np.ndarray(shape, dtype, content, offset)
                for name, (dtype, shape, offset) in self._layout.items()
            }
        except (FileNotFoundError, TypeError) as error:  # the latter, if it is cut short
            raise damaged(self._file) from error
