"""An encoder's folder: its weights, its ONNX graph and its description."""

import hashlib
import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

GRID = 3
# Part of every encoder's identity: raise it when frames reach a network differently.
PREPROCESSING = 1

ABOUT_FILE, WEIGHTS_FILE, GRAPH_FILE = "encoder.json", "weights.safetensors", "network.onnx"

Features = NDArray[np.float16]  # (frame, GRID, GRID, channel)


class SavedEncoder:
    """An encoder on disk. Its `id` is a hash of its weights and preprocessing."""

    def __init__(self, folder: Path) -> None:
        about = json.loads((folder / ABOUT_FILE).read_bytes())
        self.folder = folder
        self.id: str = about["id"]
        self.architecture: str = about["architecture"]
        self.channels: int = about["channels"]
        self._digests: dict[str, str] = about["sha256"]

    def damaged_files(self) -> list[str]:
        return [
            name
            for name, digest in self._digests.items()
            if not (file := self.folder / name).is_file()
            or hashlib.sha256(file.read_bytes()).hexdigest() != digest
        ]
