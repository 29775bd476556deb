import json
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from trocar import InputError
from trocar.labels.pairing import Pairing
from trocar.labels.sheets import xlsx_bytes
from trocar.labels.split_file import read_splits

A, B, C, D = CASES = [f"video0{number}" for number in range(1, 5)]
ONE = [([A, B], [C], [D])]
TWO = [([C, D], [], [A, B]), ([A, B], [], [C, D])]


@pytest.fixture
def read(tmp_path):
    def of(content, encoding="utf-8"):
        is_text = isinstance(content, str)
        file = tmp_path / ("split.csv" if is_text and content[:1] != "{" else "split.json")
        file.write_text(content if is_text else json.dumps(content), encoding=encoding)
        return [(s.train, s.val, s.test) for s in read_splits(file, Pairing(CASES).of_name)]

    return of


@pytest.mark.parametrize(
    ("content", "folds"),
    [
        ("case,split\nvideo01,train\nvideo02,train\nvideo03,val\nvideo04,test", ONE),
        ("Our split\n\nVideo ID;Surgeon;Subset\n1;X;Training\n2;X;TRAIN\n\n3;Y;dev\n4;Y;Test", ONE),
        ("train\tvalidation\ttest\nvideo01.mp4\tvideo03.mp4\tvideo04.mp4\nvideo02.mp4", ONE),
        (",video,fold\n0,video01,0\n1,video02,0\n2,video03,1\n3,video04,1", TWO),
        ("case,fold\n1,1\n2,1.0\n3,02\n4,\uff12", TWO),
        ("case,site\n1,North\n2,north\n3,South\n4,South", TWO),
        ("case,fold\n1,0\n2,1\n3,-1\n4,", [([B], [], [A]), ([A], [], [B])]),
        ("case,fold 1,fold 2\n1,test,train\n2,test,train\n3,train,test\n4,train,test", TWO),
        (
            "case,fold,set\n1,a,test\n2,a,train\n1,b,train\n2,b,test",
            [([B], [], [A]), ([A], [], [B])],
        ),
        ({"seed": 3, "train": [1, 2], "val": [3], "test_videos": [4], "phases": ["Open"]}, ONE),
        ({A: "train", B: "train", C: "val", D: "test"}, ONE),
        ({A: 0, B: 0, C: 1, D: 1}, TWO),
        ({"fold1": [A, B], "fold2": [C, D]}, TWO),
        ([[A, B], [C, D]], TWO),
        ([{"train": [C, D], "test": [A, B]}, {"train": [A, B], "test": [C, D]}], TWO),
        ({"x": {"train": [C, D], "test": [A, B]}, "y": {"train": [A, B], "test": [C, D]}}, TWO),
    ],
)
def test_splits_are_read_as_people_write_them(content, folds, read):
    assert read(content) == folds


def test_so_are_excels_own_files(read, tmp_path):
    rows = [("Case", "Fold"), (1, 1), (2, 1), (3, 2), (4, 2)]
    assert read("\n".join(f"{case}\t{fold}" for case, fold in rows), "utf-16") == TWO
    (tmp_path / "split.xlsx").write_bytes(xlsx_bytes(rows, title="split"))
    found = read_splits(tmp_path / "split.xlsx", Pairing(CASES).of_name)
    assert [(split.name, split.test) for split in found] == [("1", [A, B]), ("2", [C, D])]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("case,split\nvideo01,train\nVideo 1.mp4,test", "row 3: video01 is on both sides"),
        ("case,fold\n1,0\n2,1\n1,1", "video01 is on both sides"),
        (
            {"train": [A, B], "val": [B], "test": [C]},
            "video02 is on both sides: in train and in val",
        ),
        ('{"video01": "train", "video01": "test"}', "'video01' is given twice"),
        ("case,split\n1,train\n2,tset\n3,test", "row 3: 'tset' is none of train, val and test"),
        ("case,part\n1,train\n2,tset\n3,test", "'tset' mixes named folds with train"),
        ("case,split\n1,train\nvideo09,test", "row 3: no case fits 'video09'"),
        ("case,split\n1,train\n,test", "row 3: the case is missing"),
        ("case,split\n1,train\n2,train", "no case of its own to test"),
        ("case,split,fold\n1,train,0\n2,train,1\n3,test,", "fold '0' has no case of its own"),
        ("case,fold\n1,a\n2,#DIV/0!\n3,b", "row 3: the fold is a formula's error"),
        ("case,fold\n1,1\n2,1?\n3,2", "row 3: the other folds are numbers"),
        ("case,fold\n1,0\n2,0", "none is left to train"),
        ("case,surgeon,site\n1,X,North\n2,Y,South", "one column headed `fold`"),
        ("case,is_test\n1,0\n2,1", "one column headed `fold`"),
        ("video01\nvideo02", "no row of headings"),
        ("{'train': []}", "not JSON"),
        ([A, B], "puts no case in a fold"),
    ],
)
def test_a_split_that_cannot_be_trusted_is_refused(content, cause, read):
    with pytest.raises(InputError, match=cause):
        read(content)


WORDS = st.sampled_from([*CASES, "1", "train", "val", "test", "fold", "split", "case", ""])
SIDES = st.sampled_from(["train", "val", "test", ""])
ROWS = st.tuples(st.sampled_from(CASES), st.sampled_from(["1", "2", ""]), SIDES).map(",".join)
TABLES = st.lists(ROWS).map("\n".join)
LISTS = st.lists(st.sampled_from(CASES), max_size=2)
DOCUMENTS = st.dictionaries(WORDS, LISTS | st.dictionaries(WORDS, LISTS | WORDS | st.none()))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(DOCUMENTS | TABLES.map("case,fold,set\n".__add__))
def test_whatever_is_read_keeps_its_sides_apart(read, content):
    with suppress(InputError):
        for train, val, test in read(content):
            assert val or test
            assert len({*train, *val, *test}) == len(train + val + test)
