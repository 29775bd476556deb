import shutil

import pytest

from tests.presence import SCRIPTS, film
from trocar import Library


@pytest.fixture(scope="package")
def _filmed(make_library, tmp_path_factory):
    folder = tmp_path_factory.mktemp("presence")
    library = make_library(folder / "library")
    library.add([film(folder, name) for name in SCRIPTS if name != "later"])
    return library


@pytest.fixture
def library(_filmed, tmp_path):
    """The cases a, b, c and d, with no labels."""
    return Library(shutil.copytree(_filmed.path, tmp_path / "library"))
