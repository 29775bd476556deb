import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trocar.errors import UsageError
from trocar.training import Operation
from trocar.training.splits import cross_validation, fixed_split


def case(name, **fields):
    return Operation(name, name, 1, np.zeros(1), [], None, fields=fields)


@given(st.lists(st.sampled_from("CDEF"), max_size=12), st.integers(2, 8))
def test_each_case_is_tested_once_and_never_beside_its_surgeon(surgeons, count):
    cases = [case(f"{n}", surgeon=name) for n, name in enumerate(["A", "B", *surgeons])]
    folds = cross_validation(cases, by="surgeon", folds=count)
    assert len(folds) == min(count, len(set(surgeons)) + 2)
    assert sorted(int(one.name) for fold in folds for one in fold.test) == list(range(len(cases)))
    for fold in folds:
        sides = [{one.fields["surgeon"] for one in side} for side in (fold.train, fold.test)]
        assert sides[0].isdisjoint(sides[1])
        assert len(fold.train) + len(fold.test) == len(cases)


def test_a_fixed_split_takes_globs_and_names_that_look_like_them():
    cases = [case(name) for name in ("a1", "a2", "b[1]", "c")]
    fold = fixed_split(cases, test=["b[1]", "c"])
    assert (fold.train, fold.test) == (tuple(cases[:2]), tuple(cases[2:]))
    assert fixed_split(cases, test=["c"], train=["a*"]).train == tuple(cases[:2])


@pytest.mark.parametrize(
    ("split", "cause"),
    [
        (lambda cases: cross_validation(cases[:1]), "2 labelled operations or more"),
        (lambda cases: cross_validation(cases, by="site"), "no field 'site'; its fields: surgeon"),
        (lambda cases: cross_validation(cases, by="surgeon"), "2 values of 'surgeon'"),
        (lambda cases: cross_validation(cases, folds=1), "2 folds or more, not 1"),
        (lambda cases: fixed_split(cases, test=["z*"]), "no labelled case matches 'z"),
        (lambda cases: fixed_split(cases, test=["a"], train=["*"]), "'a' is on both sides"),
        (lambda cases: fixed_split(cases, test=["*"]), "a labelled case to train on"),
    ],
)
def test_an_impossible_split_names_its_cause(split, cause):
    with pytest.raises(UsageError, match=cause):
        split([case("a", surgeon="X"), case("b", surgeon="X")])
