import numpy as np
import pytest
import torch

from tests.paper_operations import filmed
from trocar.encoder.network import Network
from trocar.training import backbone
from trocar.training.backbone import StoredFeatures, TrainableFeatures

WINDOWS = np.array([[0, 1, 2], [3, 2, 1]])


@pytest.fixture(scope="module")
def operations():
    return [filmed([("a", 0, 2), ("b", 1, 2)])]


def learn_once(features):
    vectors = features(WINDOWS, np.random.default_rng(0))
    vectors.square().sum().backward()
    return vectors.detach()


def test_training_sees_the_features_that_the_exported_encoder_gives(encoder, operations):
    live = TrainableFeatures(Network.of(encoder), operations).all_frames()
    stored = StoredFeatures(encoder, operations).all_frames()
    np.testing.assert_allclose(live, stored, atol=0.03 * abs(stored).max())


def test_going_through_in_parts_changes_neither_features_nor_gradients(
    encoder, operations, monkeypatch
):
    whole = TrainableFeatures(Network.of(encoder), operations, batch_statistics=False)
    monkeypatch.setattr(backbone, "_CPU_FRAMES_AT_ONCE", 2)
    parted = TrainableFeatures(Network.of(encoder), operations, batch_statistics=False)
    torch.testing.assert_close(learn_once(whole), learn_once(parted))
    for one, other in zip(whole.parameters(), parted.parameters(), strict=True):
        torch.testing.assert_close(one.grad, other.grad, atol=1e-3, rtol=1e-2)


@pytest.mark.parametrize("batch_statistics", [False, True])
def test_only_batch_statistics_let_a_later_frame_change_an_earlier(
    encoder, operations, batch_statistics
):
    features = TrainableFeatures(Network.of(encoder), operations, batch_statistics=batch_statistics)
    one, other = (features(np.array([[0, later]]), np.random.default_rng(0)) for later in (1, 3))
    assert torch.equal(one[0, 0], other[0, 0]) != batch_statistics


def test_last_stage_leaves_conv1_to_conv4_as_they_are(encoder, operations):
    features = TrainableFeatures(Network.of(encoder), operations, last_stage_only=True)
    resnet = features.network.backbone
    before = {name: tensor.clone() for name, tensor in resnet.state_dict().items()}
    learn_once(features)
    torch.optim.SGD(features.parameters(), lr=1).step()
    changed = [name for name, now in resnet.state_dict().items() if not now.equal(before[name])]
    assert {name.split(".")[0] for name in changed} == {"layer4"}
