"""Published encoders, exported once for a user and shared by all their libraries."""

import hashlib
import os
from pathlib import Path

import platformdirs

from trocar.encoder.encoder import Encoder
from trocar.encoder.saved import PREPROCESSING
from trocar.errors import InputError, UsageError

DEFAULT_ENCODER = "mobilenetv3_large_100.ra_in1k"
_MOST_WEIGHTS = 500_000_000  # an ONNX file holds 2 GB. ViT-L has 300 million


def stock_encoder(name: str = DEFAULT_ENCODER, *, weights: Path | None = None) -> Encoder:
    """A timm model by name. Its weights come from the file given, else from a first download."""
    source = hashlib.sha256(f"{name} {PREPROCESSING}".encode())
    if weights is not None:
        if not weights.is_file():
            raise InputError(f"{weights}: no such weights file")
        with weights.open("rb") as file:
            hashlib.file_digest(file, lambda: source)
    cache = Path(os.environ.get("TROCAR_CACHE") or platformdirs.user_cache_dir("trocar"))
    folder = cache / "encoders" / source.hexdigest()[:16]
    if folder.is_dir():
        return Encoder(folder)

    from trocar.encoder.export import save_encoder
    from trocar.encoder.network import Network, weight_count

    if name != DEFAULT_ENCODER and (count := weight_count(name)) > _MOST_WEIGHTS:
        raise UsageError(
            f"{name} has {count / 1e6:,.0f} million weights; an encoder has at most "
            f"{_MOST_WEIGHTS / 1e6:.0f} million"
        )
    if weights is None:
        return save_encoder(Network(name, pretrained=True), folder)
    return save_encoder(Network.from_weights(weights, architecture=name), folder)
