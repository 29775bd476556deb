"""Training the default phase model."""

from collections.abc import Mapping, Sequence

import numpy as np
import safetensors.numpy

from trocar.learning import Operation, Workshop
from trocar.phases.recipe import Fitted


def fit(
    operations: Sequence[Operation],
    workshop: Workshop,
    *,
    labels: Sequence[str],
    settings: Mapping[str, str],
) -> Fitted:
    encoder = workshop.stock
    x = np.concatenate([op.features(encoder).mean((1, 2), dtype=np.float32) for op in operations])
    y = np.concatenate([op.phases.sample(op.times_s, labels=labels) for op in operations])
    x, y = x[y >= 0], y[y >= 0]
    means = np.stack([x[y == index].mean(0) for index in range(len(labels))])
    scatter = np.cov((x - means[y]).T, bias=True)
    weight = np.linalg.solve(scatter + (x.var(0).mean() + 1e-6) * np.eye(len(scatter)), means.T)
    linear = {"weight": np.ascontiguousarray(weight), "bias": -(means.T * weight).sum(0) / 2}
    return Fitted(encoder, {"linear.safetensors": safetensors.numpy.save(linear)})
