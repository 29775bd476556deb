"""Frames to features, on the CPU or a GPU. Only `network` and `export` import PyTorch."""

from trocar.encoder.encoder import GRID, Encoder, FeatureRows, Features
from trocar.encoder.pixels import to_pixels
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
