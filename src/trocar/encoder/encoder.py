"""An exported image network that turns frames into a small grid of features."""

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
from trocar.encoder.saved import GRAPH_FILE, Features, SavedEncoder

_CPU_BATCH = 4  # the activations of more frames fall out of a core's cache
_GPU_BATCH = 64
_PYTORCH_START_FRAMES = 1500  # what one core encodes while PyTorch starts


class FeatureRows(Protocol):
    """Features that may be too many for memory, and so are read a slice at a time."""

    def __len__(self) -> int: ...

    def __getitem__(self, frames: slice, /) -> Features: ...


class Encoder(SavedEncoder):
    """A saved encoder that runs: with ONNX Runtime on the CPU, or with PyTorch on a GPU."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._frames_asked = 0
        self._loading = threading.Lock()  # the first batch loads the network, as decoding goes on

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
