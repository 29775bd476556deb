from itertools import pairwise

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.labelled import timeline
from trocar.errors import UsageError
from trocar.labels import LabelSet, read_all, read_timeline, to_tracks, write

AWKWARD = [
    "=1+1",
    "'=x",
    "<b>x</b>",
    "../x",
    'a, "b"; c',
    "Präp 胆",
    "007",
    "-",
    "a --> b",
    "Total",
]
AWKWARD += ["End", "NOTE", "1.50", "#N/A"]


@st.composite
def phases(draw):
    edges = sorted(draw(st.sets(st.integers(0, 4_000_000), min_size=2, max_size=6)))
    origins = st.sampled_from([(None, "person"), (0.25, "model"), (None, "model")])
    return timeline(
        *(
            (start / 1000, end / 1000, draw(st.sampled_from(AWKWARD)), *draw(origins))
            for start, end in pairwise(edges)
        )
    )


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".json", ".vtt"])
@settings(max_examples=25)
@given(phases(), st.sampled_from(AWKWARD), st.sampled_from(["phase", "events"]))
def test_what_is_written_reads_back_the_same(tmp_path_factory, suffix, labels, name, track):
    file = tmp_path_factory.getbasetemp() / f"round-trip{suffix}"
    write([LabelSet(name, track, name, labels)], file)
    (back,) = read_all([file]).annotations
    assert (back.case, back.annotator, to_tracks(back)) == (name, name, {track: labels})


@pytest.mark.parametrize(
    ("track", "labels"),
    [
        ("phase", timeline((1, 2.04, "=1+1"), (3, 4, "Clip and cut"), (5, 6, "Clip and cut"))),
        ("phase", timeline((0, 1, "1"), (1, 2, "2"))),
        ("tools", timeline((0, 3, "Hook"), (2, 5, "Specimen bag"))),
        ("tools", timeline((0.2, 3, "Needle"))),
        ("events", timeline((2, 3, "Smoke"), (7, 9, "Smoke"))),
        ("steps", timeline((2, 3, "a"), (3, 9, "b"))),
    ],
)
def test_cholec80_text_reads_back_the_same(tmp_path, track, labels):
    (file,) = write([LabelSet("video01", track, "", labels)], tmp_path, format="cholec80")
    assert read_timeline(file, track=track) == labels


def test_text_stays_text_in_spreadsheets_and_paths(tmp_path):
    sets = [LabelSet("../x", "phase", "", timeline((0, 1, "=1+1")))]
    assert ",'=1+1," in write(sets, tmp_path / "a.csv")[0].read_text()
    cell = openpyxl.load_workbook(write(sets, tmp_path / "a.xlsx")[0]).active["D2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")
    assert write(sets, tmp_path / "out", format="vtt")[0].parent == tmp_path / "out"


def test_an_export_into_a_data_sets_folder_replaces_none_of_its_files(tmp_path):
    (own := tmp_path / "op-phase.txt").write_text(text := "Frame\tPhase\n0\tb\n")
    sets = [LabelSet(case, "phase", "", timeline((0, 1, "a"))) for case in ("new", "op")]
    with pytest.raises(UsageError, match="no earlier export"):
        write(sets, tmp_path, format="cholec80")
    assert (list(tmp_path.iterdir()), own.read_text()) == ([own], text)


def test_an_export_does_not_replace_a_persons_own_table(tmp_path):
    own = tmp_path / "labels.csv"
    own.write_text(text := "phase;start;end;comment\na;0;1;ask the surgeon\n")
    with pytest.raises(UsageError, match="no earlier export"):
        write([LabelSet("op", "phase", "", timeline((0, 1, "a")))], own)
    assert own.read_text() == text


def test_a_chapter_an_hour_in_reads_back_to_the_last_digit(tmp_path):
    labels = timeline((4585.55, 4595.63, "a"), (4653.112, 4703.872, "b"), (64.35, 125.823, "c"))
    assert (
        read_timeline(write([LabelSet("op", "phase", "", labels)], tmp_path / "a.vtt")[0]) == labels
    )
