import numpy as np
import pytest
import torch

from trocar.papers.hybrid_contrastive import losses

OF_CLIPS = {
    "contrastive": lambda z, classes: losses.supervised_contrastive(z, classes, temperature=0.5),
    "triplet": losses.triplet,
    "cross-entropy": lambda z, classes: -z.log_softmax(1)[range(4), classes].mean(),
}


@pytest.mark.parametrize("loss", OF_CLIPS)
def test_the_total_is_eq_14(loss):
    settings = {"loss": loss, "temperature": 0.5, "frame_weight": 0.3}
    outputs, classes = torch.randn(4, 2), torch.tensor([0, 1, 1, 0])
    triples = losses.frame_triples(torch.randn(4, 8, 5), np.random.default_rng(0))
    expected = OF_CLIPS[loss](outputs, classes) + 0.3 * losses.frame_contrastive(*triples)
    torch.testing.assert_close(losses.total_loss(outputs, classes, triples, **settings), expected)
