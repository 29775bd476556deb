import pytest
import torch
from torch.testing import assert_close

from trocar.papers.hybrid_contrastive.network import (
    CausalTcn,
    HybridFusion,
    HybridNetwork,
    Lstm,
    TemporalFusion,
)

CLIPS, FRAMES, WIDTH = 2, 14, 6


@pytest.fixture
def features():
    torch.manual_seed(0)
    return torch.randn(CLIPS, FRAMES, WIDTH)


def test_lstm_is_eq_1_to_6_and_starts_orthogonal(features):
    branch = Lstm(WIDTH)
    of_input, of_hidden, *biases = branch.parameters()
    hidden = cell = torch.zeros(CLIPS, WIDTH)
    for frame in range(FRAMES):
        gates = features[:, frame] @ of_input.T + hidden @ of_hidden.T + sum(biases)
        i, f, g, o = gates.chunk(4, dim=1)
        cell = f.sigmoid() * cell + i.sigmoid() * g.tanh()
        hidden = o.sigmoid() * cell.tanh()
        assert_close(branch(features)[:, frame], hidden)
    for gate in of_hidden.chunk(4):
        assert_close(gate @ gate.T, torch.eye(WIDTH))


def test_tcn_sees_a_frame_and_the_ten_before_it(features):
    outputs = CausalTcn(WIDTH)(features.requires_grad_())
    assert outputs.shape == features.shape
    outputs[0, 12].sum().backward()
    assert features.grad[0].abs().sum(1).nonzero().flatten().tolist() == list(range(2, 13))


def test_temporal_fusion_is_eq_7_and_starts_as_the_mean(features):
    fusion = TemporalFusion(FRAMES, WIDTH)
    assert_close(fusion(features), features.mean(1))
    fusion.weights.data.normal_()
    expected = sum(features[:, t] * fusion.weights[t] for t in range(FRAMES)) / FRAMES
    assert_close(fusion(features), expected)


def test_mean_and_max_pooling_learn_nothing(features):
    for pooling, expected in {"mean": features.mean(1), "max": features.max(1).values}.items():
        pooled = TemporalFusion(FRAMES, WIDTH, pooling)(features)
        assert_close(pooled, expected)
        assert not pooled.requires_grad


def test_hybrid_fusion_is_eq_9(features):
    fusion = HybridFusion(WIDTH)
    assert fusion.weights.eq(1).all()
    a2, a3 = fusion.weights.data.normal_()
    w, b = fusion.shared.parameters()
    for of_lstm, of_tcn in features[:, :2]:
        expected = torch.cat([(w @ of_lstm + b) * a2, (w @ of_tcn + b) * a3])
        assert_close(fusion(torch.stack([of_lstm, of_tcn])[None])[0], expected)


@pytest.mark.parametrize(
    ("channels", "temporal", "width"),
    [(512, "hybrid", 512), (2048, "hybrid", 512), (512, "lstm", 512), (2048, "none", 2048)],
)
def test_descriptors_have_the_papers_width(channels, temporal, width):
    network = HybridNetwork(channels, frames=4, temporal=temporal)
    descriptors = network(torch.randn(CLIPS, 4, channels).requires_grad_())
    assert descriptors.shape == (CLIPS, width) == (CLIPS, network.width)
    descriptors.sum().backward()
    assert all(weights.grad is not None for weights in network.parameters())
