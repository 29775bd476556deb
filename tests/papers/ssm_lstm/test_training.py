import numpy as np
import pytest
import torch

from tests.paper_operations import CHANNELS, signalled
from trocar.papers.ssm_lstm import SsmLstm, lagged_cross_entropy
from trocar.papers.ssm_lstm.hmm import Hmm
from trocar.papers.ssm_lstm.statistics import Statistics
from trocar.papers.ssm_lstm.windows import WindowLearner
from trocar.training.sequences import StepSequence

KINDS = ["hmm", "csl", "gabor"]
OPERATIONS = [signalled([("a", 0, 6 * n), ("b", 1, 9)], seed=n) for n in (3, 1, 2)]
COURSE = StepSequence.of(OPERATIONS, labels=["a", "b"], rate_hz=1)
HMM = Hmm.counted([COURSE.classes], phases=2)
VECTORS = np.concatenate([op.features(None).mean((1, 2), dtype=np.float32) for op in OPERATIONS])


def remembering(acausal, window=None):
    torch.manual_seed(0)
    network = SsmLstm(CHANNELS, 2, acausal=True, window=window)
    network.transitions.copy_(torch.from_numpy(HMM.transitions))
    network.start.copy_(torch.from_numpy(HMM.start))
    lstm = WindowLearner(COURSE, network, acausal=acausal)
    first_pass = np.random.default_rng(0).dirichlet([1, 1], len(VECTORS)) if acausal else None
    lstm.refresh(VECTORS, first_pass=first_pass)
    return lstm


def some_windows():
    steps, classes = COURSE.windows(np.arange(0, len(VECTORS), 5), length=8)
    return torch.from_numpy(VECTORS[steps]), torch.from_numpy(steps), torch.from_numpy(classes)


def test_statistics_at_a_step_come_from_its_own_outputs_before_that_step():
    lstm = remembering(acausal=False)
    for first, stop in zip(COURSE.edges, COURSE.edges[1:], strict=False):
        statistics = Statistics(KINDS, HMM)
        after = [statistics.update(row[None]) for row in lstm.probabilities[first:stop].numpy()]
        expected = np.concatenate([np.zeros_like(after[0]), *after[:-1]])
        np.testing.assert_allclose(lstm.statistics[first:stop], expected, atol=1e-6)


@pytest.mark.parametrize("acausal", [False, True])
def test_a_training_window_gives_what_the_whole_operation_gave(acausal):
    lstm, (vectors, steps, classes) = remembering(acausal), some_windows()
    of_truth = lstm.probabilities[steps].gather(-1, classes[..., None])
    loss = lstm.loss(vectors, steps, classes, lag_weight=1000)
    assert loss.item() == pytest.approx(-of_truth.log().mean().item(), abs=1e-5)


def test_the_lagged_step_is_the_squared_distance_from_the_last_epoch():
    lstm, windows = remembering(acausal=False), some_windows()
    lstm.probabilities += torch.tensor([0.1, -0.1])
    penalty = lstm.loss(*windows, lag_weight=3) - lstm.loss(*windows, lag_weight=0)
    assert penalty.item() == pytest.approx(3 * (0.1**2 + 0.1**2), abs=1e-5)


def test_gradients_reach_the_features_and_not_the_statistics():
    lstm, (vectors, steps, classes) = remembering(acausal=False), some_windows()
    lstm.loss(vectors.requires_grad_(), steps, classes, lag_weight=1).backward()
    assert vectors.grad.abs().sum() > 0
    assert not any(buffer.requires_grad for buffer in lstm.buffers())


def test_an_lstm_that_sees_only_its_window_learns_from_a_zero_state():
    assert not remembering(acausal=False, window=8).states.any()
    assert remembering(acausal=False).states.any()


@pytest.mark.parametrize("window", [None, 8])
def test_a_plain_lstm_forgets_what_lies_before_its_window(window):
    torch.manual_seed(0)
    network = SsmLstm(CHANNELS, 2, statistics=[], window=window)
    features = torch.randn(1, 10, CHANNELS).repeat(2, 1, 1)
    features[1, 0] += 5
    one, other = network(features)
    assert not torch.allclose(one[7], other[7], atol=1e-6, rtol=0)
    assert torch.allclose(one[8], other[8], atol=1e-6, rtol=0) == (window is not None)


def test_the_network_and_its_loss_train_in_a_plain_loop():
    torch.manual_seed(0)
    features, classes = torch.from_numpy(VECTORS[None, :27]), torch.tensor([[0] * 18 + [1] * 9])
    network = SsmLstm(CHANNELS, 2)
    adam = torch.optim.Adam(network.parameters(), lr=0.02)
    for _ in range(15):
        adam.zero_grad()
        lagged_cross_entropy(network(features), classes).backward()
        adam.step()
    assert network(features).argmax(-1).equal(classes)
