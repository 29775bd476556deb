"""The files derived from one case: its frames, their features, and each model's results."""

import math
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, overload

import numpy as np
from numpy.typing import NDArray

from trocar.encoder import GRID, Encoder, Features
from trocar.files import UNFINISHED, atomically, erase
from trocar.store.arrays import arrays_are_sound, damaged, read_arrays, sound_arrays, write_arrays
from trocar.training import Arrays, Model

_SEAL_BYTES = 4


class CaseFiles:
    """One case's derived files. Each is named after what made it, and is whole or absent."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._pictures = folder / "frames.mjpeg"
        self._frame_index = folder / "frames.safetensors"
        self._shortcut = folder / "packets.safetensors"
        self.cues_file = folder / "outside.safetensors"  # evidence of out-of-body views

    @cached_property
    def frames(self) -> "Frames":
        index = read_arrays(self._frame_index)
        return Frames(self._pictures, times_s=index["times_s"], offsets=index["offsets"])

    def write_frames(self, frames: Iterable[tuple[float, bytes]]) -> Iterator[bytes]:
        """Store timed JPEGs while passing each on. They are saved once the last has been taken."""
        times_s, offsets = [], [0]
        with _sealed(self._pictures) as file:
            for time_s, jpeg in frames:
                times_s.append(time_s)
                offsets.append(offsets[-1] + len(jpeg))
                file.write(jpeg)
                yield jpeg
        index = {"times_s": np.array(times_s, np.float64), "offsets": np.array(offsets, np.int64)}
        write_arrays(self._frame_index, index)

    def has_frames(self) -> bool:
        return self._frame_index.exists()

    def frames_are_sound(self) -> bool:
        return arrays_are_sound(self._frame_index) and _is_sealed(self._pictures)

    def shortcut(self) -> Arrays:
        """What makes the recording quick to open. A damaged one is simply done without."""
        return sound_arrays(self._shortcut) or {}

    def write_shortcut(self, arrays: Arrays) -> None:
        if arrays:
            write_arrays(self._shortcut, arrays)

    def erase_shortcut(self) -> None:
        erase(self._shortcut)

    def features_file(self, encoder: Encoder, *, every: int = 1) -> Path:
        """Of one frame in `every`. Cross-validation needs no more, and encoding is slow."""
        return self.folder / f"features-{encoder.id}{f'-every-{every}' if every > 1 else ''}.f16"

    def has_features(self, encoder: Encoder, *, every: int = 1) -> bool:
        return any(self.features_file(encoder, every=each).exists() for each in {1, every})

    def features(self, encoder: Encoder, *, every: int = 1) -> "StoredFeatures":
        """Of one frame in `every`: taken from those of all frames, if those are stored."""
        stored = 1 if self.has_features(encoder) else every
        rows = range(0, -(-len(self.frames) // stored), every // stored)
        return StoredFeatures(self.features_file(encoder, every=stored), rows, encoder.channels)

    def write_features(
        self, encoder: Encoder, batches: Iterable[Features], *, every: int = 1
    ) -> None:
        with _sealed(self.features_file(encoder, every=every)) as file:
            for batch in batches:
                file.write(batch.tobytes())

    def features_are_sound(self, encoder: Encoder) -> bool:
        return _is_sealed(self.features_file(encoder))

    def sample_file(self, encoder: Encoder) -> Path:
        """The features of a few frames, by which the case's procedure is recognised."""
        return self.folder / f"sample-{encoder.id}.safetensors"

    def results_file(self, model: Model) -> Path:
        return self.folder / f"results-{model.id}.safetensors"

    def results(self, model: Model, *names: str) -> Arrays:
        """What a model made of the case: the arrays named, or all of them."""
        return read_arrays(self.results_file(model), *names)

    def write_results(self, model: Model, arrays: Arrays) -> None:
        write_arrays(self.results_file(model), arrays)

    def results_are_sound(self, model: Model) -> bool:
        return arrays_are_sound(self.results_file(model))

    def erase_drafts(self) -> None:
        """What a killed writer left half done."""
        for draft in self.folder.glob(f".*{UNFINISHED}"):
            erase(draft)

    def keep_only(self, *, encoders: Iterable[Encoder], models: Iterable[Model]) -> None:
        """Erase all but the frames and what these encoders and models made of them."""
        kept = {self._pictures, self._frame_index, self._shortcut, self.cues_file}
        kept.update(self.folder.glob("text-*.safetensors"))
        kept.update(self.folder.glob("sample-*.safetensors"))
        kept.update(map(self.results_file, models))
        for encoder in encoders:
            kept.update(self.folder.glob(f"features-{encoder.id}*.f16"))
        for path in set(self.folder.glob("*")) - kept:
            erase(path)


class Frames(Sequence[bytes]):
    """A case's JPEG frames, read when asked for. No file is held open."""

    def __init__(
        self, file: Path, *, times_s: NDArray[np.float64], offsets: NDArray[np.int64]
    ) -> None:
        self.times_s = times_s
        self._file = file
        self._offsets = offsets

    def __len__(self) -> int:
        return len(self.times_s)

    @overload
    def __getitem__(self, index: int) -> bytes: ...
    @overload
    def __getitem__(self, index: slice) -> list[bytes]: ...
    def __getitem__(self, index: int | slice) -> bytes | list[bytes]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        position = range(len(self))[index]
        start, stop = self._offsets[position : position + 2].tolist()
        return _read(self._file, offset=start, size=stop - start)

    def nearest(self, time_s: float) -> int:
        return int(np.abs(self.times_s - time_s).argmin())


class StoredFeatures:
    """A features file. Slices are read rather than mapped, which keeps a pass over it flat."""

    def __init__(self, file: Path, rows: range, channels: int) -> None:
        self._file, self._rows, self._shape = file, rows, (GRID, GRID, channels)

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, frames: slice, /) -> Features:
        rows, row_bytes = self._rows[frames], 2 * math.prod(self._shape)
        count = rows[-1] - rows.start + 1 if rows else 0
        data = _read(self._file, offset=rows.start * row_bytes, size=count * row_bytes)
        return np.frombuffer(data, np.float16).reshape(-1, *self._shape)[:: rows.step]


def _read(path: Path, *, offset: int, size: int) -> bytes:
    try:
        with path.open("rb") as file:
            file.seek(offset)
            data = file.read(size)
    except FileNotFoundError as error:
        raise damaged(path) from error
    if len(data) != size:
        raise damaged(path)
    return data


@contextmanager
def _sealed(path: Path) -> Iterator[BinaryIO]:
    """A file to write, which gets its checksum as its last bytes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomically(path) as draft, draft.open("w+b") as file:
        yield file
        file.write(_seal(file, size=file.tell()))


def _is_sealed(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        size = path.stat().st_size - _SEAL_BYTES
        return _seal(file, size=size) == file.read()


def _seal(file: BinaryIO, *, size: int) -> bytes:
    file.seek(0)
    checksum = 0
    for start in range(0, size, 1 << 20):
        checksum = zlib.crc32(file.read(min(1 << 20, size - start)), checksum)
    return checksum.to_bytes(_SEAL_BYTES)
