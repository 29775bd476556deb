from pathlib import Path

import pytest

from tests.theatre import operation_clip


@pytest.fixture(autouse=True)
def _cases(library, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    library.add(
        operation_clip("op.mp4", [(4, 8)], fps=2), operation_clip("bench.mp4", [(0, 12)], fps=2)
    )


def test_clip_says_what_it_hid(trocar):
    ran = trocar("clip", "op", "--start", "2", "--end", "0:10", "-o", "talk.mp4")
    assert ran.code == 0
    assert "0:01.00 to 0:06.50 (op from 0:03.00)" in ran.out
    assert "talk.sheet.png" in ran.out
    assert Path("talk.sheet.png").exists()
    made = trocar("clip", "op", "--end", "2", "--json").json
    assert (made["duration_s"], made["hidden"]) == (2, [])
    assert Path(made["file"]).exists()


@pytest.mark.parametrize(
    "arguments", [[], ["op", "--collection", "a"], ["--collection", "nothing"], ["nobody"]]
)
def test_a_wrong_call(trocar, arguments):
    assert trocar("clip", *arguments).code == 2


def test_a_bench_recording_is_exported_once_its_owner_says_so(trocar):
    assert "bench is withheld" in trocar("outside", "list").err
    assert trocar("clip", "bench").code == 2
    assert trocar("outside", "not-endoscopic").code == 2
    assert trocar("outside", "not-endoscopic", "bench").code == 0
    assert trocar("clip", "bench").code == 0
    trocar("outside", "not-endoscopic", "bench", "--undo")
    assert trocar("clip", "bench").code == 2


def test_correcting_the_track(trocar):
    def spans():
        [case] = trocar("outside", "list", "op", "--json").json["cases"]
        return [(span["start_s"], span["end_s"], span["source"]) for span in case["spans"]]

    trocar("outside", "hide", "op", "--start", "10", "--end", "11")
    trocar("outside", "show", "op", "--start", "3", "--end", "4")
    assert spans() == [(4, 8, "model"), (10, 11, "person")]
    trocar("outside", "reset", "op", "--start", "0", "--end", "12")
    assert spans() == [(3, 8, "model")]
