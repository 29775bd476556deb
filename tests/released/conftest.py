import json
import shutil
import tarfile
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def _unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format-1")
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture
def released(_unpacked, tmp_path):
    """A copy of what Trocar 0.1.0 stored. `make_format_1.py` tells what is in it."""
    return shutil.copytree(_unpacked, tmp_path / "released")


@pytest.fixture(scope="session")
def expected(_unpacked):
    """What Trocar 0.1.0 itself said of it."""
    return json.loads((_unpacked / "expected.json").read_bytes())
