from pathlib import Path

import pytest

from trocar.errors import UsageError
from trocar.labels.pairing import Pairing, UnpairedError

CASES = ["video01", "video010", "video01_b", "Suturing_B001_capture1", "case_269", "BBP09", "op"]
CASES += ["Suturing_C001_capture1", "Suturing_C001_capture2"]


@pytest.mark.parametrize(
    ("file", "case"),
    [
        ("video01-phase.txt", "video01"),
        ("VIDEO01_b-tool.txt", "video01_b"),
        ("Video 1.csv", "video01"),
        ("Suturing_B001.txt", "Suturing_B001_capture1"),
        ("269.csv", "case_269"),
        ("BBP09.mp4.json", "BBP09"),
        ("BBP09 final.xlsx", "BBP09"),
    ],
)
def test_a_file_finds_its_case(file, case):
    assert Pairing(CASES).of_file(Path(file)) == case


@pytest.mark.parametrize("file", ["video0.txt", "video011.txt", "op_2.csv", "Suturing_B00.txt"])
def test_a_near_name_is_no_match(file):
    with pytest.raises(UnpairedError):
        Pairing(CASES).of_file(Path(file))


def test_two_cases_are_never_guessed_between():
    with pytest.raises(UsageError, match="Suturing_C001_capture1, Suturing_C001_capture2"):
        Pairing(CASES).of_file(Path("Suturing_C001.txt"))


def test_recordings_with_one_stem_are_told_apart_by_folder_alone():
    recordings = {"VID001": Path("mon/VID001.mp4"), "tue-VID001": Path("tue/VID001.mp4")}
    pairing = Pairing(recordings, recordings.items())
    assert pairing.of_file(Path("tue/VID001.csv")) == "tue-VID001"
    with pytest.raises(UsageError, match="several cases"):
        pairing.of_file(Path("labels/VID001.csv"))


def test_a_name_in_a_file_may_be_a_path():
    assert Pairing(CASES).of_name(r"D:\films\video01.MP4") == "video01"
