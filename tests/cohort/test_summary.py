import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.cohort.steps import USUAL, any_steps, case, usual_cases
from trocar.cohort import summarise
from trocar.cohort.summary import percent


def test_repeats_are_summed_and_a_missing_phase_is_not_a_zero():
    cohort = summarise(
        [
            case("a", ("Open", 10), ("Clip", 20), ("Open", 30)),
            case("b", ("Open", 20), ("Clip", 60)),
            case("c", ("Open", 90)),
        ],
        phase_order=["Clip", "Unused", "Open"],
    )
    assert [(s.phase, s.cases, s.shortest_s, s.median_s, s.longest_s) for s in cohort.phases] == [
        ("Clip", 2, 20, 40, 60),
        ("Open", 3, 20, 40, 90),
    ]
    assert (cohort.length.lower_quartile_s, cohort.length.upper_quartile_s) == (70, 85)


def test_says_how_much_a_model_marked():
    cohort = summarise([case("a", ("Open", 30), ("Clip", 10, "model")), case("b", ("Clip", 40))])
    assert [spread.model_share for spread in cohort.phases] == [0, 0.2]
    assert cohort.model_share == 0.125
    assert "12% of the time, in 1 of 2 cases" in cohort.notes[0]


@pytest.mark.parametrize(("share", "text"), [(0, "0%"), (0.001, "1%"), (0.999, "99%"), (1, "100%")])
def test_a_little_is_never_rounded_to_nothing(share, text):
    assert percent(share) == text


def test_unfinished_labels_do_not_pass_for_short_phases():
    begun = case("begun", ("Open", 100), ("Dissect", 50), (None, 850))
    cohort = summarise([*usual_cases(9), begun, case("bare", (None, 900))])
    assert (cohort.partly_labelled, cohort.without_phases) == (("begun",), ("bare",))
    assert cohort.phases[1].shortest_s == 540
    assert not cohort.findings
    assert not cohort.standing(begun).findings
    assert "partly labelled" in cohort.standing(begun).notes[0]


def test_a_cohort_in_which_one_phase_alone_is_labelled_still_counts():
    cohort = summarise(case(f"{n}", (None, 500), ("Clip", 50 + n), (None, 400)) for n in range(3))
    assert cohort.phases[0].median_s == 51
    assert any("no phase" in note for note in cohort.notes)


def test_a_case_is_not_compared_with_itself():
    cases = [case(f"{seconds}", ("Open", seconds)) for seconds in (10, 20, 30, 100)]
    (place,) = summarise(cases).standing(cases[-1]).phases
    assert (place.seconds, place.longer_than) == (100, 3)
    assert (place.others.cases, place.others.median_s) == (3, 20)


def test_a_case_from_outside_the_cohort_is_judged_by_it():
    standing = summarise(usual_cases(9)).standing(case("guest", *USUAL, ("Drain", 50)))
    assert (standing.phases[-1].phase, standing.phases[-1].others) == ("Drain", None)
    assert [found.text for found in standing.findings] == [
        "Drain occurs, as in none of the 9 other cases."
    ]


@given(st.lists(any_steps, max_size=12))
def test_every_case_is_counted_or_named_and_its_findings_agree_with_its_standing(all_steps):
    cases = [case(f"{number}", *steps) for number, steps in enumerate(all_steps)]
    cohort = summarise(cases)
    counted = [one.case for one in cohort.cases]
    named = [*counted, *cohort.without_phases, *cohort.partly_labelled]
    assert sorted(named) == sorted(one.case for one in cases)
    assert cohort.findings == tuple(
        found for one in cohort.cases for found in cohort.standing(one).findings
    )
