import numpy as np
import pytest

from tests.cohort.steps import USUAL, case, usual_cases
from trocar.cohort import summarise

OPEN, DISSECT, CLIP, CLOSE = USUAL


def found(*steps, among=11):
    findings = summarise([*usual_cases(among), case("odd", *steps)]).findings
    assert {finding.case for finding in findings} <= {"odd"}
    return [(finding.kind, finding.phase) for finding in findings]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (USUAL, []),
        ((OPEN, ("Dissect", 2400), CLIP, CLOSE), [("long", None), ("long", "Dissect")]),
        ((OPEN, DISSECT, ("Clip", 30), CLOSE), [("short", "Clip")]),
        ((OPEN, DISSECT, CLOSE), [("missing", "Clip")]),
        ((OPEN, DISSECT, ("Convert", 90), CLIP, CLOSE), [("rare", "Convert")]),
        ((OPEN, DISSECT, CLIP, ("Dissect", 5), ("Clip", 5), CLOSE), [("order", "Dissect")]),
        ((OPEN, DISSECT, CLIP, ("Dissect", 5, "model"), ("Clip", 5), CLOSE), []),
        (
            (OPEN, DISSECT, CLIP, ("Dissect", 50, "model"), ("Clip", 5), CLOSE),
            [("order", "Dissect")],
        ),
    ],
)
def test_what_is_found(steps, expected):
    assert found(*steps) == expected


def test_too_few_cases_are_not_judged_and_that_is_said():
    steps = (OPEN, ("Dissect", 9000), CLOSE)
    assert found(*steps, among=7)
    assert not found(*steps, among=6)
    assert "no case is called unusual" in summarise(usual_cases(7)).notes[0]


def test_long_cases_do_not_hide_each_other():
    long = [case(f"long-{n}", OPEN, ("Dissect", 6000 + n), CLIP, CLOSE) for n in range(3)]
    findings = summarise([*usual_cases(9), *long]).findings
    assert {finding.case for finding in findings} == {"long-0", "long-1", "long-2"}


def test_a_small_difference_among_equal_cases_is_not_unusual():
    equal = [case(f"{n}", ("Open", 2), ("Dissect", 600)) for n in range(9)]
    assert not summarise([*equal, case("near", ("Open", 8), ("Dissect", 700))]).findings


def test_a_finding_says_whether_a_model_marked_it():
    odd = case("odd", OPEN, DISSECT, ("Clip", 100), ("Clip", 300, "model"), CLOSE)
    (finding,) = summarise([*usual_cases(10), odd]).findings
    assert (finding.text, finding.model_share) == (
        "Clip lasts 6:40, against a median of 3:20.",
        0.75,
    )


@pytest.mark.parametrize("size", [8, 12, 30, 200])
def test_ordinary_lengths_are_seldom_flagged_at_any_cohort_size(size):
    cohorts = np.random.default_rng(size).lognormal(6, 0.6, (4800 // size, size))
    findings = [
        finding
        for seconds in cohorts.tolist()
        for finding in summarise(case(f"{n}", ("A", s)) for n, s in enumerate(seconds)).findings
        if finding.phase
    ]
    assert len(findings) / cohorts.size < 0.01


def test_where_the_order_is_free_few_cases_are_flagged_for_it():
    chance = np.random.default_rng(0)
    orders = [chance.permutation(list("ABCDEFGHIJKLMNOP")).tolist() for _ in range(20)]
    cases = [case(f"{n}", *((label, 9) for label in order)) for n, order in enumerate(orders)]
    assert len({finding.case for finding in summarise(cases).findings}) <= 2
