"""Decoding on a graphics chip, where a trial shows that it gives the same frames sooner."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.codec.hwaccel import hwdevices_available

from trocar.errors import InputError
from trocar.video.decoding import Decoder, Picture
from trocar.video.frame import Pixels
from trocar.video.index import PacketIndex
from trocar.video.packets import Numbers
from trocar.video.plan import spread

EXACT_CODECS = ("h264", "hevc")  # their standards fix every pixel, whoever decodes them
_DEVICES = ("videotoolbox", "d3d11va", "cuda", "vaapi")
_TRIAL_RUNS, _TRIAL_PICTURES = 5, 2
# PyAV raises RuntimeError for a stream that the device cannot take.
_DEVICE_ERRORS = (av.FFmpegError, InputError, RuntimeError)


class Trial(NamedTuple):
    frames: list[Pixels]
    seconds: float


class HardwareDecoder:
    """Decodes on `device`, and leaves the rest of a run to `software` at any sign of trouble."""

    def __init__(self, path: Path, index: PacketIndex, *, device: str, software: Decoder):
        self._faults: set[int] = set()  # its own, since the chip may be at fault and not the file
        self._hardware = Decoder(path, index, faults=self._faults, strict=True, device=device)
        self._software = software

    def close(self) -> None:
        self._hardware.close()
        self._software.close()

    def pictures(self, run: Numbers) -> Iterator[Picture]:
        self._faults.clear()
        with suppress(*_DEVICE_ERRORS):
            for picture in self._hardware.pictures(run):
                if self._faults or picture.number != run[0]:
                    break
                run = run[1:]
                yield picture
        if len(run):
            yield from self._software.pictures(run)


def choose_device(
    path: Path,
    index: PacketIndex,
    runs: Sequence[Numbers],
    *,
    render: Callable[[av.VideoFrame], Pixels],
    threads: int,
) -> str | None:
    """A device that gives the same frames for some of these runs, faster than `threads` cores."""
    some = [runs[at][:_TRIAL_PICTURES] for at in spread(np.arange(len(runs)), _TRIAL_RUNS)]

    def trial(device: str | None) -> Trial:
        with closing(Decoder(path, index, faults=set(), strict=True, device=device)) as decoder:
            list(decoder.pictures(some[0][:1]))  # opening the device is paid only once
            began = time.perf_counter()
            images = [picture.image for run in some for picture in decoder.pictures(run)]
            seconds = time.perf_counter() - began
        return Trial(list(map(render, images)), seconds)

    for device in filter(hwdevices_available().__contains__, _DEVICES):
        with suppress(*_DEVICE_ERRORS):
            hardware, software = trial(device), trial(None)
            is_same = np.array_equal(hardware.frames, software.frames)
            if is_same and hardware.seconds < software.seconds / threads:
                return device
    return None
