"""Every command that chooses cases takes the same filters."""

import io

import pytest

from tests.cohort.steps import enter


@pytest.fixture(autouse=True)
def _cases(library):
    enter(library, "a", ("Open", 10), surgeon="B", date="25/03/2024")
    enter(library, "b", ("Open", 10), ("Clip", 5), surgeon="C", date="01/02/2024")
    enter(library, "c", ("Open", 10), ("Close", 5), surgeon="D", date="2023-12-31")


def listed(trocar, *filters):
    return "".join(one["case"] for one in trocar("cases", "--json", *filters).json["cases"])


def test_a_repeated_filter_means_either_and_different_ones_mean_both(trocar):
    either = ["--field", "surgeon=B", "--field", "Surgeon=d"]
    assert listed(trocar, *either) == "ac"
    assert listed(trocar, *either, "--field", "date=2024") == "a"
    assert listed(trocar, "--phase", "clip", "--phase", "Close") == "bc"
    assert listed(trocar, "--sort", "date") == "cba"
    assert len(trocar("report", "--json", *either).json["cases"]) == 2


def test_fields_are_set_by_name_or_by_filter(trocar):
    assert trocar("fields", "set", "--field", "date=2024-02..", "site=North").code == 0
    assert trocar("fields", "set", "b", "c", "room=2").code == 0
    assert trocar("fields", "set", "room=3").code == 2
    assert listed(trocar, "--field", "site=north") == "ab"
    assert listed(trocar, "--field", "room=2") == "bc"


@pytest.mark.parametrize(
    "chosen", [[], ["--within", ""], ["--field", "surgeon="], ["--phase", ""], [""], ["a", "x"]]
)
def test_an_empty_or_wrong_choice_removes_nothing(trocar, chosen):
    assert trocar("remove", "--yes", *chosen).code == 2
    assert listed(trocar) == "abc"


def test_a_removal_by_filter_lists_the_cases_and_asks(trocar, monkeypatch):
    for answer, left in (("", "abc"), ("n\n", "abc"), ("y\n", "c")):
        monkeypatch.setattr("sys.stdin", io.StringIO(answer))
        told = trocar("remove", "--field", "date=2024").err
        assert told.startswith("a  (with a person's labels or notes)\nb  (")
        assert listed(trocar) == left


def test_several_cases_are_removed_by_name(trocar):
    assert trocar("remove", "a", "C", "a", "--yes").out == "Removed 2 cases.\n"
    assert listed(trocar) == "b"
