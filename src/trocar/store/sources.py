"""Knowing a recording by its content, wherever it has been moved."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Self

from trocar.errors import InputError

_PROBES = 32
_PROBE_BYTES = 128 * 1024
_BODY_PROBES, _BODY_PROBE_BYTES = 7, 512
_BODY_LETTERS = 8


@dataclass(frozen=True, slots=True)
class Source:
    """A video file, or a folder of frames.

    A file's fingerprint ends in a hash of its body alone. That outlasts a recorder writing on and
    mending the header, which the rest does not.
    """

    path: Path
    size: int
    modified_ns: int
    fingerprint: str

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

    def has_grown(self) -> bool:
        """Whether the path holds this recording with more written to its end."""
        try:
            if not self.path.is_file() or self.path.stat().st_size <= self.size:
                return False
            with self.path.open("rb") as file:
                return self.fingerprint.endswith(_hash_body(file, size=self.size))
        except OSError:
            return False

    def is_untouched(self) -> bool:
        try:
            status = self.path.stat()
        except OSError:
            return False
        return (status.st_size, status.st_mtime_ns) == (self.size, self.modified_ns)

    def is_in_place(self) -> bool:
        """Whether the path still holds this recording, and not nothing or another."""
        try:
            return self.is_untouched() or self.read(self.path).fingerprint == self.fingerprint
        except InputError:
            return False


def fingerprint_of_parts(fingerprints: Sequence[str]) -> str:
    """A case's fingerprint. That of a case in one part is the part's own."""
    if len(fingerprints) == 1:
        return fingerprints[0]
    return hashlib.sha256(" ".join(fingerprints).encode()).hexdigest()[:24]


def _hash_file(file: BinaryIO, *, size: int) -> str:
    digest = hashlib.sha256(str(size).encode())
    last_probe = max(size - _PROBE_BYTES, 0)
    step = max(last_probe // (_PROBES - 1), _PROBE_BYTES)
    for offset in [*range(0, last_probe, step), last_probe]:
        file.seek(offset)
        digest.update(file.read(_PROBE_BYTES))
    return digest.hexdigest()[:16]


def _hash_body(file: BinaryIO, *, size: int) -> str:
    digest, step = hashlib.sha256(), size // (_BODY_PROBES + 1)
    for probe in range(1, _BODY_PROBES + 1):
        file.seek(probe * step)
        digest.update(file.read(min(_BODY_PROBE_BYTES, step)))
    return digest.hexdigest()[:_BODY_LETTERS]


def _hash_frames(folder: Path) -> str:
    from trocar.video.numbering import frames_in  # its package is slow to import

    if not (frames := frames_in(folder)):
        raise InputError(f"{folder}: holds no numbered frames")
    digest, names = hashlib.sha256(str(list(frames)).encode()), list(frames.values())
    for name in names[:: max(len(names) // _PROBES, 1)]:
        with (folder / name).open("rb") as file:
            digest.update(file.read(_PROBE_BYTES))
    return digest.hexdigest()[:24]
