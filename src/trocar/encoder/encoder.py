"""An exported image network that turns frames into a small grid of features."""

import hashlib
import json
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from trocar.cores import core_count
from trocar.encoder.pixels import to_pixels
from trocar.encoder.runtime import has_gpu, load_onnx

GRID = 3
# Part of every encoder's identity: raise it when frames reach a network differently.
PREPROCESSING = 1

ABOUT_FILE, WEIGHTS_FILE, GRAPH_FILE = "encoder.json", "weights.safetensors", "network.onnx"

_CPU_BATCH = 4  # the activations of more frames fall out of a core's cache
_GPU_BATCH = 64
_PYTORCH_START_FRAMES = 1500  # what one core encodes while PyTorch starts

Features = NDArray[np.float16]  # (frame, GRID, GRID, channel)


class FeatureRows(Protocol):
    """Features that may be too many for memory, and so are read a slice at a time."""

    def __len__(self) -> int: ...

    def __getitem__(self, frames: slice, /) -> Features: ...


class Encoder:
    """The encoder saved in a folder. Its `id` follows from its weights and preprocessing."""

    def __init__(self, folder: Path) -> None:
        about = json.loads((folder / ABOUT_FILE).read_bytes())
        self.folder = folder
        self.id: str = about["id"]
        self.architecture: str = about["architecture"]
        self.channels: int = about["channels"]
        self._digests: dict[str, str] = about["sha256"]
        self._frames_asked = 0
        self._loading = threading.Lock()  # the first batch loads the network, as decoding goes on

    def damaged_files(self) -> list[str]:
        return [
            name
            for name, digest in self._digests.items()
            if not (file := self.folder / name).is_file()
            or hashlib.sha256(file.read_bytes()).hexdigest() != digest
        ]

    def encode(self, frames: Sequence[bytes]) -> Features:
        """The features of one or more JPEG frames."""
        return np.concatenate(list(self.stream(frames, expected=len(frames))))

    def encode_one(self, frame: bytes) -> Features:
        """One frame's (GRID, GRID, channel) features, at once and always on the CPU."""
        features: Features = self._on_cpu(to_pixels([frame]))[0]
        return features

    def stream(self, frames: Iterable[bytes], *, expected: int) -> Iterator[Features]:
        """Features in order, a batch at a time, worked out while later frames still arrive."""
        self._frames_asked += expected
        start_up = _GPU_BATCH if "torch" in sys.modules else _PYTORCH_START_FRAMES * core_count()
        if self._frames_asked >= start_up and has_gpu():
            encode, batch_size = self._on_gpu, _GPU_BATCH
        else:
            encode, batch_size = self._on_cpu, _CPU_BATCH
        waiting, workers = iter(frames), core_count()
        running: deque[Future[Features]] = deque()
        with ThreadPoolExecutor(workers) as pool:
            while batch := list(islice(waiting, batch_size)):
                running.append(pool.submit(lambda jpegs: encode(to_pixels(jpegs)), batch))
                if len(running) > 2 * workers:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()

    def _on_cpu(self, pixels: NDArray[np.uint8]) -> Features:
        with self._loading:
            run = self._graph
        return run(pixels)[0].astype(np.float16)

    def _on_gpu(self, pixels: NDArray[np.uint8]) -> Features:
        with self._loading:
            run = self._network
        return run(pixels)

    @cached_property
    def _graph(self) -> Callable[..., list[NDArray[Any]]]:
        return load_onnx((self.folder / GRAPH_FILE).read_bytes())

    @cached_property
    def _network(self) -> Callable[[NDArray[np.uint8]], Features]:
        from trocar.encoder.gpu import GpuEncoder

        return GpuEncoder(self, batch_size=_GPU_BATCH)
