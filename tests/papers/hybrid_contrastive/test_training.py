import numpy as np
import pytest
import torch

from trocar.papers.hybrid_contrastive import losses
from trocar.tasks.search.hybrid_objective import HybridObjective, HybridSettings

OF_CLIPS = {
    "contrastive": lambda z, classes: losses.supervised_contrastive(z, classes, temperature=0.5),
    "triplet": losses.triplet,
    "cross-entropy": lambda z, classes: -z.log_softmax(1)[range(4), classes].mean(),
}


@pytest.mark.parametrize("loss", OF_CLIPS)
def test_the_total_is_eq_14(loss):
    settings = HybridSettings(loss=loss, frames=8, temperature=0.5, frame_weight=0.3)
    objective = HybridObjective(settings, channels=5, classes=2)
    features, classes = torch.randn(4, 8, 5), torch.tensor([0, 1, 1, 0])
    descriptors = objective.network(features)
    projected = objective.projection(descriptors)
    assert projected.shape[1] == (2 if loss == "cross-entropy" else 256)
    of_frames = losses.frame_contrastive(*losses.frame_triples(features, np.random.default_rng(0)))
    expected = OF_CLIPS[loss](projected, classes) + 0.3 * of_frames
    total = objective(features, descriptors, classes, np.random.default_rng(0))
    torch.testing.assert_close(total, expected)
