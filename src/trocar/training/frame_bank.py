"""Training frames as tensors, and the clip augmentation of Kumar et al. (4.1.2)."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from trocar.cores import core_count
from trocar.encoder import to_pixels
from trocar.encoder.network import INPUT_SIZE
from trocar.training.operation import Operation

_FRAME_SHAPE = (INPUT_SIZE, INPUT_SIZE, 3)
_SHARE_OF_CARD = 0.4
_DECODED_AT_ONCE = 1024

_RESIZED = np.array([280, 250])  # width and height, in pixels
_CENTRE_CROP = np.array([260, 240])
_MOST_DEGREES = 5


class FrameBank:
    """The pixels of some operations' frames, numbered across all of them.

    They stay on the GPU if they fit there, and are otherwise decoded on demand.
    """

    def __init__(self, operations: Sequence[Operation], device: torch.device) -> None:
        self._device = device
        self._frames = [(op.frames, index) for op in operations for index in range(len(op.times_s))]
        self._on_card: Tensor | None = None
        size_bytes = len(self) * np.prod(_FRAME_SHAPE)
        if device.type == "cuda" and size_bytes < _SHARE_OF_CARD * torch.cuda.mem_get_info()[0]:
            card = torch.empty((len(self), *_FRAME_SHAPE), dtype=torch.uint8, device=device)
            for first in range(0, len(self), _DECODED_AT_ONCE):
                stop = min(first + _DECODED_AT_ONCE, len(self))
                card[first:stop] = self.pixels(np.arange(first, stop))
            self._on_card = card

    def __len__(self) -> int:
        return len(self._frames)

    def pixels(self, numbers: NDArray[np.int64]) -> Tensor:
        """Frames by number, with (row, column, colour) added to the numbers' shape."""
        if self._on_card is not None:
            return self._on_card[torch.from_numpy(numbers).to(self._device)]
        jpegs = [[frames[at]] for frames, at in map(self._frames.__getitem__, numbers.flat)]
        with ThreadPoolExecutor(core_count()) as pool:
            pixels = np.concatenate(list(pool.map(to_pixels, jpegs)))
        return torch.from_numpy(pixels).view(*numbers.shape, *_FRAME_SHAPE).to(self._device)


def random_views(count: int, random: np.random.Generator) -> Tensor:
    """Resize, turn, crop the centre, crop at random and mirror: one affine map for each clip."""
    angles = np.radians(random.uniform(-_MOST_DEGREES, _MOST_DEGREES, count))
    turns = np.stack([np.cos(angles), -np.sin(angles), np.sin(angles), np.cos(angles)], axis=1)
    crops = np.zeros((count, 2, 3))
    crops[:, 0, 0] = random.choice([-1, 1], count) * INPUT_SIZE / 2
    crops[:, 1, 1] = INPUT_SIZE / 2
    crops[:, :, 2] = random.uniform(-1, 1, (count, 2)) * (_CENTRE_CROP - INPUT_SIZE) / 2
    return torch.from_numpy(turns.reshape(count, 2, 2) @ crops / (_RESIZED[:, None] / 2)).float()


def viewed(pixels: Tensor, views: Tensor) -> Tensor:
    """(clip, frame, row, column, colour) with every frame of a clip under that clip's view."""
    planes = pixels.movedim(-1, 2).flatten(1, 2).float()
    grid = functional.affine_grid(views, list(planes.shape), align_corners=False)
    moved = functional.grid_sample(planes, grid, align_corners=False)
    return moved.view(len(pixels), -1, 3, *planes.shape[2:]).movedim(2, -1)
