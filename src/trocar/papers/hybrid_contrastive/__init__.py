"""Hybrid spatiotemporal contrastive retrieval (Kumar et al., 2021): an LSTM beside a TCN.

Read `network` (eq. 1 to 9), `losses` (eq. 10 to 14, and 17), `training` (4.1.2) and `inference`
(eq. 15). `inference` and `settings` do not import PyTorch.
"""
