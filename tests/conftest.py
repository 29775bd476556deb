import json
import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from tests import heavy_packages
from trocar.encoder import stock_encoder
from trocar.files import atomically

TINY_ENCODER = "test_resnet"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    config.pluginmanager.register(heavy_packages)


@pytest.fixture(scope="session", autouse=True)
def _apart_from_the_users_files(pytestconfig, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TROCAR_CACHE", str(pytestconfig.cache.mkdir("trocar")))
        patch.setenv("TROCAR_LIBRARY", str(tmp_path_factory.mktemp("unused") / "library"))
        yield


@pytest.fixture(scope="session")
def tiny_weights(pytestconfig):
    """A small, seeded, untrained timm model: quick, and it needs no download.

    It is kept with its export in pytest's cache, where a Python without PyTorch finds both.
    """
    file = pytestconfig.cache.mkdir("trocar") / f"{TINY_ENCODER}.safetensors"
    with suppress(ModuleNotFoundError):  # which would skip nearly every test
        if not file.exists():
            import timm
            import torch
            from safetensors.torch import save_file

            torch.manual_seed(0)
            with atomically(file) as draft:
                save_file(timm.create_model(TINY_ENCODER).state_dict(), draft)
        stock_encoder(TINY_ENCODER, weights=file)
        return file
    pytest.fail("The tiny encoder is not cached: run `pytest tests/encoder` once with PyTorch")


@pytest.fixture(scope="session")
def encoder(tiny_weights):
    return stock_encoder(TINY_ENCODER, weights=tiny_weights)


@pytest.fixture(scope="session")
def make_library(tiny_weights):
    from trocar import Library

    def make(path, *, rate_hz=1):
        library = Library(path)
        library.init(rate_hz=rate_hz, encoder=TINY_ENCODER, weights=tiny_weights)
        return library

    return make


@pytest.fixture
def library(make_library, tmp_path):
    """An empty library with the tiny encoder, and default settings: the detector is on."""
    return make_library(tmp_path / "library")


@pytest.fixture(scope="session")
def real_data():
    if not (folder := os.environ.get("TROCAR_DATA")):
        pytest.skip("TROCAR_DATA does not name the folder of public data")
    return Path(folder)


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def trocar(capsys, monkeypatch, tmp_path):
    """Runs a command line in this process, on the `library` fixture's folder."""
    from trocar.cli import main

    monkeypatch.setenv("TROCAR_LIBRARY", str(tmp_path / "library"))

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Ran(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def _trained(make_library, tmp_path_factory):
    from tests.operations import operation

    folder = tmp_path_factory.mktemp("trained")
    library = make_library(folder / "library")
    for seed, name in enumerate(["patient-one", "patient-two", "patient-three", "unlabelled"]):
        truth = operation(folder / f"{name}.mp4", seed=seed)
        library.add(folder / f"{name}.mp4")
        if name != "unlabelled":
            library.set_labels(name, truth)
    library.train()
    return library


@pytest.fixture
def trained(_trained, tmp_path):
    """A copy of a library trained on three drawn operations. It has a fourth, `unlabelled`."""
    from trocar import Library

    return Library(shutil.copytree(_trained.path, tmp_path / "library"))
