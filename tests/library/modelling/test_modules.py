"""A trained model, loaded back in PyTorch, gives what the stored ONNX model gives."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.paper_operations import STORED, filmed, train_phases, train_search
from trocar import InputError, UsageError, load_module
from trocar.encoder import to_pixels
from trocar.tasks.phases import PHASES
from trocar.tasks.phases.task import predictor
from trocar.tasks.search.task import describer
from trocar.training import Run
from trocar.training.arrays import run_online
from trocar.training.model_file import write_model
from trocar.training.modules import WEIGHTS_FILE

OPERATION = filmed([("a", 0, 3), ("b", 1, 3)])
PIXELS = torch.from_numpy(to_pixels(OPERATION.frames))[None]
TIMES_S = OPERATION.times_s


@pytest.fixture
def run(tmp_path, encoder):
    return Run(tmp_path / "run", encoder, 1.0)


def loaded(model, library):
    library.store.models.save(model, origin="trained")
    return load_module(model.id, library=library).requires_grad_(False)


def vectors(model):
    """The stored features, which unlike the module's own have been rounded to 16 bits."""
    return torch.from_numpy(OPERATION.features(model.encoder).mean((1, 2), dtype=np.float32))[None]


@pytest.mark.parametrize("carry_state", ["on", "off"])
def test_the_ssm_lstm(run, library, carry_state):
    settings = STORED | {"epochs": 3, "window": 2, "carry_state": carry_state}
    model = train_phases([OPERATION], run, "paper", settings)
    module, features = loaded(model, library), OPERATION.features(model.encoder)
    stored = {
        False: run_online(predictor(model).online(), features, TIMES_S),
        True: predictor(model).offline(features, TIMES_S)[1],
    }
    for offline, expected in stored.items():
        outputs = module.network(vectors(model), offline=offline)
        smoothed = module.network.smooth(outputs, offline=offline)
        np.testing.assert_allclose(smoothed[0], expected, atol=1e-5)
    assert module.labels == ["a", "b"]


def test_the_hybrid_phase_model(run, library):
    model = train_phases([OPERATION], run, "hybrid", STORED | {"epochs": 2, "frames": 6})
    expected = predictor(model).offline(OPERATION.features(model.encoder), TIMES_S)[1]
    module = loaded(model, library)
    np.testing.assert_allclose(module.network(vectors(model))[0], expected, atol=1e-5)

    released = replace(model, files={"hybrid.onnx": model.files["hybrid.onnx"]})
    with pytest.raises(UsageError, match="train it again"):
        loaded(released, library)
    with pytest.raises(InputError, match="do not fit"):
        PHASES.recipe("hybrid").network(replace(model, files={WEIGHTS_FILE: b"no weights"}))


def test_a_tuned_search_model_from_its_file_and_from_pixels(run, tmp_path):
    settings = {"backbone": "library", "weights": "tuned", "epochs": 1, "frames": 6, "views": 1}
    model = train_search([OPERATION], run, "paper", settings)
    write_model(model, tmp_path / "search.trocar")
    module = load_module(tmp_path / "search.trocar").requires_grad_(False)
    expected = describer(model).clip(OPERATION.features(model.encoder), TIMES_S, 6)
    descriptor = torch.nn.functional.normalize(module(PIXELS))[0]
    np.testing.assert_allclose(descriptor, expected, atol=1e-3)
    with pytest.raises(InputError, match="no such file"):
        load_module("search")


def test_another_recipe_gives_its_encoder(library):
    module = load_module("search", library=library).requires_grad_(False)
    expected = vectors(library.store.models.active()["search"])
    assert module.network is None
    np.testing.assert_allclose(module(PIXELS), expected, atol=0.01 * expected.abs().max().item())
