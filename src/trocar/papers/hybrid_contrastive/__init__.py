"""Hybrid spatiotemporal contrastive retrieval (Kumar et al., 2021): an LSTM beside a TCN.

Read `network` (eq. 1 to 9), `losses` (eq. 10 to 14, and 17), `clips` and `training` (4.1.2).
`inference` runs a trained model without PyTorch (eq. 15).
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trocar.papers.hybrid_contrastive.losses import (
        frame_contrastive,
        frame_triples,
        phase_cross_entropy,
        supervised_contrastive,
        total_loss,
        triplet,
    )
    from trocar.papers.hybrid_contrastive.network import HybridNetwork, PhaseClassifier

__all__ = [
    "HybridNetwork",
    "PhaseClassifier",
    "frame_contrastive",
    "frame_triples",
    "phase_cross_entropy",
    "supervised_contrastive",
    "total_loss",
    "triplet",
]


def __getattr__(name: str) -> object:
    """Imported on first use, so that running a trained model does not load PyTorch."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = "network" if name[0].isupper() else "losses"
    return getattr(import_module(f"{__name__}.{home}"), name)
