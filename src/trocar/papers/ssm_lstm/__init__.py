"""SSM-LSTM (Ban et al., 2021): an LSTM that is fed long-term statistics of its own predictions.

Read `statistics` (III-B, eq. 1) with `hmm`, then `network`, `inference` (algorithm 1), `losses`
and `training` (section IV). Only `network`, `losses` and `training` import PyTorch.
"""
