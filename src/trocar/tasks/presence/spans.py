"""From a label's probabilities over time to its spans, as arrays and as a timeline."""

import numpy as np

from trocar.timeline import Span
from trocar.training.arrays import Doubles, Floats, Times

THRESHOLD = 0.4  # F1 peaks where a calibrated probability is about half of the best F1


def moving_mean(values: Floats, times_s: Times, *, reach_s: float) -> Floats:
    """Each row's mean with those up to `reach_s` before and after it. Times may be uneven."""
    firsts = times_s.searchsorted(times_s - reach_s - 1e-6)
    stops = times_s.searchsorted(times_s + reach_s + 1e-6)
    sums = np.concatenate([np.zeros_like(values[:1]), values.cumsum(0, dtype=np.float64)])
    counts = (stops - firsts).reshape(-1, *[1] * (values.ndim - 1))
    return np.asarray((sums[stops] - sums[firsts]) / counts, np.float32)


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2), np.float32)


def span_rows(
    probabilities: Floats, starts_s: Times, *, duration_s: float, threshold: float = 0.5
) -> Doubles:
    """A row for each run above the threshold: its start, its end and its mean probability."""
    edges = np.flatnonzero(np.diff(probabilities > threshold, prepend=False, append=False))
    firsts, stops = edges[::2], edges[1::2]
    edges_s = np.append(starts_s, duration_s).clip(max=duration_s).round(6)
    sums = np.append(0, probabilities.cumsum(dtype=np.float64))
    confidence = ((sums[stops] - sums[firsts]) / (stops - firsts)).round(3)
    rows = np.stack([edges_s[firsts], edges_s[stops], confidence], axis=1)
    return np.asarray(rows[rows[:, 0] < rows[:, 1]])


def to_spans(rows: Doubles, label: str) -> list[Span]:
    return [Span(start_s, end_s, label, sure, "model") for start_s, end_s, sure in rows.tolist()]
