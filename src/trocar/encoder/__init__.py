"""Frames to features, on the CPU or a GPU. What is exported here needs no PyTorch."""

from trocar.encoder.encoder import Encoder, FeatureRows
from trocar.encoder.pixels import to_pixels
from trocar.encoder.saved import GRID, Features
from trocar.encoder.stock import DEFAULT_ENCODER, stock_encoder

__all__ = [
    "DEFAULT_ENCODER",
    "GRID",
    "Encoder",
    "FeatureRows",
    "Features",
    "stock_encoder",
    "to_pixels",
]
