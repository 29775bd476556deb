"""SSM-LSTM (Ban et al., 2021): an LSTM that is fed long-term statistics of its own predictions.

Read `statistics` (III-B, eq. 1) with `hmm`, then `network` (algorithm 1), `losses`, `windows` and
`training` (section IV). `inference` runs a trained model without PyTorch.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trocar.papers.ssm_lstm.losses import lagged_cross_entropy
    from trocar.papers.ssm_lstm.network import PhaseLstm, SsmLstm

__all__ = ["PhaseLstm", "SsmLstm", "lagged_cross_entropy"]


def __getattr__(name: str) -> object:
    """Imported on first use, so that running a trained model does not load PyTorch."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = "network" if name[0].isupper() else "losses"
    return getattr(import_module(f"{__name__}.{home}"), name)
