"""Knowing a recording by its content, wherever it has been moved."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from trocar.errors import InputError

_PROBES = 32
_PROBE_BYTES = 128 * 1024


@dataclass(frozen=True, slots=True)
class Source:
    path: Path
    size: int
    modified_ns: int
    fingerprint: str

    @classmethod
    def read(cls, path: Path) -> Self:
        """Hashes the size and 4 MB from all along the file, so that any size costs the same."""
        try:
            status = path.stat()
            if not path.is_file():
                raise InputError(f"{path}: not a regular file")
            digest = hashlib.sha256(str(status.st_size).encode())
            last_probe = max(status.st_size - _PROBE_BYTES, 0)
            step = max(last_probe // (_PROBES - 1), _PROBE_BYTES)
            with path.open("rb") as file:
                for offset in [*range(0, last_probe, step), last_probe]:
                    file.seek(offset)
                    digest.update(file.read(_PROBE_BYTES))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error
        return cls(path, status.st_size, status.st_mtime_ns, digest.hexdigest()[:24])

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
