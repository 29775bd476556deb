from io import BytesIO

import numpy as np
import pytest
import torch
from PIL import Image

from tests.conftest import TINY_ENCODER
from trocar import InputError, UsageError
from trocar.encoder import stock_encoder, to_pixels
from trocar.encoder.export import save_encoder
from trocar.encoder.network import Network
from trocar.encoder.runtime import has_gpu


def jpeg(pixels):
    file = BytesIO()
    Image.fromarray(pixels).resize((224, 224)).save(file, "JPEG")
    return file.getvalue()


@pytest.fixture(scope="module")
def frames():
    return [jpeg(each) for each in np.random.default_rng(0).integers(0, 255, (9, 6, 6, 3), "u1")]


@pytest.mark.parametrize("architecture", ["test_efficientnet", "test_vit", "test_mambaout"])
def test_any_kind_of_timm_model_exports_to_what_pytorch_computes(architecture, frames, tmp_path):
    network = Network(architecture)
    with torch.no_grad():
        expected = network(torch.from_numpy(to_pixels(frames))).numpy()
    features = save_encoder(network, tmp_path / "encoder").encode(frames)
    assert features.shape == (9, 3, 3, network.channels)
    np.testing.assert_allclose(features, expected, rtol=2e-3, atol=2e-3 * np.abs(expected).max())


def test_features_keep_where_things_are(encoder):
    dark = np.zeros((224, 224, 3), np.uint8)
    lit_top_right = dark.copy()
    lit_top_right[:40, -40:] = 255
    before, after = encoder.encode([jpeg(dark), jpeg(lit_top_right)]).astype(float)
    assert np.abs(after - before).sum(-1).argmax() == 2


def test_a_frames_features_do_not_depend_on_its_neighbours(encoder, frames):
    alone = np.concatenate([encoder.encode([frame]) for frame in frames])
    np.testing.assert_array_equal(encoder.encode(frames), alone)


def test_the_export_is_cached_across_libraries(tiny_weights, tmp_path, monkeypatch):
    monkeypatch.setenv("TROCAR_CACHE", str(tmp_path))
    first = stock_encoder(TINY_ENCODER, weights=tiny_weights)
    made_at = (first.folder / "network.onnx").stat().st_mtime_ns
    second = stock_encoder(TINY_ENCODER, weights=tiny_weights)
    assert second.folder.is_relative_to(tmp_path)
    assert (second.folder / "network.onnx").stat().st_mtime_ns == made_at


def test_wrong_names_and_weights_are_explained(tiny_weights):
    with pytest.raises(UsageError, match="not a timm model"):
        stock_encoder("hf-hub:somebody/something")
    with pytest.raises(InputError, match="do not fit test_vit"):
        stock_encoder("test_vit", weights=tiny_weights)
    with pytest.raises(UsageError, match="at most 500 million"):
        stock_encoder("vit_giant_patch14_dinov2", weights=tiny_weights)


@pytest.mark.skipif(not has_gpu(), reason="needs an NVIDIA GPU")
def test_the_gpu_gives_the_cpus_features(encoder, frames):
    on_cpu = np.concatenate(list(encoder.stream(frames, expected=0))).astype(float)
    on_gpu = np.concatenate(list(encoder.stream(frames, expected=10**6))).astype(float)
    assert np.linalg.norm(on_gpu - on_cpu) < 0.01 * np.linalg.norm(on_cpu)
