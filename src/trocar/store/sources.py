"""Source files and their fingerprints: hashes of their bytes, which outlast a move."""

import hashlib
import mmap
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, Self, cast

from trocar.errors import InputError
from trocar.video.numbering import frames_in

_PROBES = 32
_PROBE_BYTES = 128 * 1024
_BODY_PROBES, _BODY_PROBE_BYTES = 7, 512
_BODY_LETTERS = 8
_WRITE_SIZES = (1 << 18, 1 << 15, 4096, 188, 8)  # in which recorders lengthen a file
_TRIES_A_WRITE_SIZE = 200_000


@dataclass(frozen=True, slots=True)
class Source:
    """A video file, or a folder of frames.

    Its `fingerprint` is that of the bytes with which it entered the library, and never changes.
    """

    path: Path
    size: int
    modified_ns: int
    fingerprint: str
    rewritten: str | None = None
    """The fingerprint of its present bytes, if the same pictures have been saved anew."""

    @classmethod
    def read(cls, path: Path) -> Self:
        """Hashes the size and 4 MB from all along the file, so that any size costs the same."""
        try:
            status = path.stat()
            if path.is_dir():
                fingerprint = _hash_frames(path)
            elif path.is_file():
                with path.open("rb") as file:
                    size = status.st_size
                    fingerprint = _hash_file(file, size=size) + _hash_body(file, size=size)
            else:
                raise InputError(f"{path}: not a regular file")
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error
        return cls(path, status.st_size, status.st_mtime_ns, fingerprint)

    def is_untouched(self) -> bool:
        try:
            status = self.path.stat()
        except OSError:
            return False
        return (status.st_size, status.st_mtime_ns) == (self.size, self.modified_ns)

    def is_in_place(self) -> bool:
        """Whether the path still holds this recording, and not nothing or another."""
        try:
            present = self.rewritten or self.fingerprint
            return self.is_untouched() or self.read(self.path).fingerprint == present
        except InputError:
            return False


def fingerprint_of_parts(fingerprints: Sequence[str]) -> str:
    """A case's fingerprint. That of a case in one part is the part's own."""
    if len(fingerprints) == 1:
        return fingerprints[0]
    return hashlib.sha256(" ".join(fingerprints).encode()).hexdigest()[:24]


def began_as(path: Path, fingerprint: str) -> bool:
    """Whether a file starts with the very bytes that had this fingerprint.

    How many they were is not known, so the likeliest lengths are tried, for a few seconds at most.
    """
    try:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            mapped, false_starts = cast(BinaryIO, data), 50
            likely = (islice(range(n, len(data), n), _TRIES_A_WRITE_SIZE) for n in _WRITE_SIZES)
            for near in chain.from_iterable(likely):
                if fingerprint.endswith(_hash_body(mapped, size=near)):
                    # The body is probed at the same places for all of these lengths.
                    least = near - near % (_BODY_PROBES + 1)
                    sizes = range(least, least + _BODY_PROBES + 1)
                    if any(fingerprint.startswith(_hash_file(file, size=n)) for n in sizes):
                        return True
                    if not (false_starts := false_starts - 1):  # padding is alike at any length
                        break
    except (OSError, ValueError):  # it is absent, a folder or empty
        pass
    return False


def _hash_file(file: BinaryIO, *, size: int) -> str:
    digest = hashlib.sha256(str(size).encode())
    last_probe = max(size - _PROBE_BYTES, 0)
    step = max(last_probe // (_PROBES - 1), _PROBE_BYTES)
    for offset in [*range(0, last_probe, step), last_probe]:
        file.seek(offset)
        digest.update(file.read(min(_PROBE_BYTES, size - offset)))
    return digest.hexdigest()[:16]


def _hash_body(file: BinaryIO, *, size: int) -> str:
    digest, step = hashlib.sha256(), size // (_BODY_PROBES + 1)
    for probe in range(1, _BODY_PROBES + 1):
        file.seek(probe * step)
        digest.update(file.read(min(_BODY_PROBE_BYTES, step)))
    return digest.hexdigest()[:_BODY_LETTERS]


def _hash_frames(folder: Path) -> str:
    if not (frames := frames_in(folder)):
        raise InputError(f"{folder}: holds no numbered frames")
    digest, names = hashlib.sha256(str(list(frames)).encode()), list(frames.values())
    for name in names[:: max(len(names) // _PROBES, 1)]:
        with (folder / name).open("rb") as file:
            digest.update(file.read(_PROBE_BYTES))
    return digest.hexdigest()[:24]
