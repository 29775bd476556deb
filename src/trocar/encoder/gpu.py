"""Encoding on an NVIDIA GPU, in mixed precision."""

import threading

import numpy as np
import torch
from numpy.typing import NDArray

from trocar.encoder.network import INPUT_SIZE, Network
from trocar.encoder.saved import Features, SavedEncoder


class GpuEncoder:
    """Pixels to features. Threads take turns, and prepare their next batches meanwhile."""

    def __init__(self, encoder: SavedEncoder, *, batch_size: int) -> None:
        self._network = Network.of(encoder).cuda()
        # Always a full batch: cuDNN plans its kernels anew for each shape that it meets.
        shape = (batch_size, INPUT_SIZE, INPUT_SIZE, 3)
        self._batch = torch.zeros(shape, dtype=torch.uint8, pin_memory=True)
        self._turn = threading.Lock()

    def __call__(self, pixels: NDArray[np.uint8]) -> Features:
        with self._turn, torch.inference_mode(), torch.autocast("cuda", dtype=torch.float16):
            self._batch.numpy()[: len(pixels)] = pixels
            grids = self._network(self._batch.cuda(non_blocking=True))[: len(pixels)]
            features: Features = grids.half().cpu().numpy()
        return features
