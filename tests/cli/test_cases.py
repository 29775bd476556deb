import io
import subprocess
import sys

import pytest

from tests.footage import scenes_clip
from trocar import Span, Timeline


@pytest.fixture
def video(tmp_path):
    return scenes_clip(tmp_path / "[bold]=1+1.mp4", [0, 1])


def test_add_then_list(trocar, library, video):
    assert trocar("add", video).out == "1 added\n"
    (case,) = trocar("cases", "--json").json["cases"]
    assert (case["case"], case["duration_s"]) == ("[bold]=1+1", pytest.approx(8))
    assert "[bold]=1+1    0:08" in trocar("cases").out


def test_exit_codes_tell_bad_input_from_a_wrong_call(trocar, library, video, tmp_path):
    (tmp_path / "empty.mp4").touch()
    partly = trocar("add", tmp_path / "empty.mp4", video)
    assert (partly.code, partly.out) == (1, "1 added, 1 failed\n")
    assert partly.err.count("empty.mp4") == 1
    assert trocar("remove", "nobody").code == 2
    assert trocar("add").code == 2
    assert trocar("check").code == 0
    video.unlink()
    assert trocar("check").code == 1


def test_the_library_option_goes_before_or_after_the_command(trocar, make_library, video, tmp_path):
    other = make_library(tmp_path / "other")
    other.add(video)
    assert trocar("cases", "--json").json == {"cases": []}
    assert trocar("cases", "--json", "--library", other.path).json["cases"]
    assert trocar("--library", other.path, "cases", "--json").json["cases"]


@pytest.mark.parametrize(("answer", "cases_left"), [("n\n", 1), ("", 1), ("y\n", 0)])
def test_removing_a_labelled_case_asks_first(
    trocar, library, video, monkeypatch, answer, cases_left
):
    library.add(video)
    library.set_labels(video.stem, Timeline([Span(0, 4, "Open")]))
    monkeypatch.setattr("sys.stdin", io.StringIO(answer))
    assert trocar("remove", video.stem).code == cases_left
    assert len(library.cases()) == cases_left


def modules_loaded_by(*arguments):
    listing = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    command = [sys.executable, "-c", f"{listing}; import trocar.__main__", *arguments]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())


def test_commands_load_only_what_they_need(library, video):
    assert not {"numpy", "rich", "fastapi"} & modules_loaded_by("--help")
    adding = modules_loaded_by("add", video, "--library", library.path)
    assert "onnxruntime" in adding
    assert "torch" not in adding
