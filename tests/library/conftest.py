import shutil

import pytest

from tests.operations import operation
from trocar import Library


@pytest.fixture(scope="session")
def _trained(make_library, tmp_path_factory):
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
    return Library(shutil.copytree(_trained.path, tmp_path / "library"))
