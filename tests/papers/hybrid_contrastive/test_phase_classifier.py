import pytest
import torch

from trocar.papers.hybrid_contrastive.losses import phase_cross_entropy
from trocar.papers.hybrid_contrastive.network import HybridNetwork, PhaseClassifier


def test_eq_17_sums_both_heads_over_frames_and_the_prediction_is_their_mean():
    torch.manual_seed(0)
    heads = PhaseClassifier(HybridNetwork(8, frames=3, width=8), 4)
    features, classes = torch.randn(2, 3, 8), torch.tensor([[0, 3, 1], [2, 2, -1]])
    states = heads.network.states(features)
    of_lstm, of_tcn = (heads.heads[at](states[at]).softmax(-1) for at in range(2))
    expected = sum(
        -of_lstm[clip, frame, truth].log() - of_tcn[clip, frame, truth].log()
        for clip in range(2)
        for frame, truth in enumerate(classes[clip])
        if truth >= 0
    )
    assert phase_cross_entropy(heads.logits(states), classes).item() == pytest.approx(
        expected.item() / 2, rel=1e-5
    )
    torch.testing.assert_close(heads(features), (of_lstm + of_tcn) / 2)
