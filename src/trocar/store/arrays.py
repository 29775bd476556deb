"""Named arrays on disk, as safetensors with a checksum."""

import zlib
from pathlib import Path

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from trocar.errors import LibraryError
from trocar.files import atomically
from trocar.training import Arrays


def damaged(file: Path) -> LibraryError:
    return LibraryError(f"{file} is missing or damaged", code="results_damaged")


def write_arrays(file: Path, arrays: Arrays) -> None:
    arrays = {name: np.require(array, requirements="C") for name, array in arrays.items()}
    with atomically(file) as draft:
        draft.write_bytes(safetensors.numpy.save(arrays, {"crc32": _checksum(arrays)}))


def read_arrays(file: Path, *names: str) -> Arrays:
    """The arrays named, or all of them."""
    try:
        with safe_open(file, "numpy") as stored:
            return {name: stored.get_tensor(name) for name in names or stored.keys()}
    except (OSError, SafetensorError) as error:
        raise damaged(file) from error


def array_names(file: Path) -> list[str]:
    try:
        with safe_open(file, "numpy") as stored:
            return list(stored.keys())
    except (OSError, SafetensorError) as error:
        raise damaged(file) from error


def sound_arrays(file: Path) -> Arrays | None:
    """All of them, unless the file is missing or does not match its checksum."""
    try:
        with safe_open(file, "numpy") as stored:
            names = stored.keys()
            arrays = {name: stored.get_tensor(name) for name in names}
            return arrays if stored.metadata() == {"crc32": _checksum(arrays)} else None
    except (OSError, SafetensorError):
        return None


def arrays_are_sound(file: Path) -> bool:
    return sound_arrays(file) is not None


def _checksum(arrays: Arrays) -> str:
    checksum = 0
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].data, zlib.crc32(name.encode(), checksum))
    return str(checksum)
