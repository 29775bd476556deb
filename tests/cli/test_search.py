import subprocess
import sys

import pytest

from tests.footage import scenes_clip
from trocar import Span, Timeline


@pytest.fixture
def labelled(library, tmp_path):
    for seed, name in enumerate(["a", "b@home", "c", "d"]):
        script = [seed % 2, 1 - seed % 2]
        library.add(scenes_clip(tmp_path / f"{name}.mp4", script, scene_s=10, seed=seed, fps=2))
        spans = (Span(10 * n, 10 * n + 10, f"[b]P{s}") for n, s in enumerate(script))
        library.set_labels(name, Timeline(spans))
        library.set_fields(name, {"surgeon": "XY"[seed // 2]})
    return library


def test_search(trocar, labelled, tmp_path):
    query = ["search", "a", "--start", "0:02", "--end", "8", "--within", "b*"]
    (hit,) = trocar(*query, "--top", 1, "--json").json["hits"]
    assert (hit["case"], hit["end_s"] - hit["start_s"], hit["phase"]) == ("b@home", 6, "[b]P0")

    header, first, *_ = trocar(*query, "--sheet", tmp_path / "hits.png").out.splitlines()
    assert header.split() == ["#", "Case", "Start", "End", "Score", "Phase"]
    assert first.split()[1::4] == ["b@home", "[b]P0"]
    assert (tmp_path / "hits.png").stat().st_size

    hits = trocar(*query, "--wrong", "b@home@0:10-0:20", "--json").json["hits"]
    assert {hit["phase"] for hit in hits} == {"[b]P1"}
    nothing = trocar(*query, "--field", "surgeon=Y")
    assert (nothing.code, nothing.out, nothing.err[:7]) == (0, "", "No hits")
    assert trocar(*query, "--right", "b@home").code == 2
    assert trocar("search", tmp_path / "gone.mp4").code == 1


def test_a_case_query_loads_neither_a_decoder_nor_pytorch(labelled):
    script = (
        "import atexit, sys; from trocar.cli import main;"
        "atexit.register(lambda: print({'av', 'torch'} & set(sys.modules)));"
        "main()"
    )
    command = [sys.executable, "-c", script, "search", "a", "--library", labelled.path]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert (len(lines), lines[-1]) == (5, "set()")


def test_evaluate_search(trocar, labelled):
    models = labelled.models()
    quickly = [
        "evaluate",
        "search",
        "--set",
        "tune=off",
        "--set",
        "members=1",
        "--set",
        "updates=10",
    ]
    result = trocar(*quickly, "--by", "surgeon", "--window", 5, "--json").json
    assert sorted(split["tested"] for split in result["splits"]) == [["a", "b@home"], ["c", "d"]]
    assert (result["queries"], set(result["per_class_ap"])) == (16, {"[b]P0", "[b]P1"})
    assert result["map"] > 90
    assert labelled.models() == models

    stock = ["evaluate", "search", "--recipe", "stock"]
    assert "[b]P1" in trocar(*stock, "--test", "c", "--test", "d", "--train", "a").out
    assert trocar(*stock, "--by", "clip", "--splits", 2, "--json").json["queries"] == 8
    for wrong in ["--test c", "--train a", "--by ward", "--splits 0", "--window 0.1", "--set a=1"]:
        assert trocar(*stock, *wrong.split()).code == 2, wrong
