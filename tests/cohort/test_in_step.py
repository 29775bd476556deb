import pytest
from hypothesis import given

from tests.cohort.steps import any_steps, length_s, timeline
from trocar.cohort import in_step


def mapping(first, second):
    durations_s = (length_s(first), length_s(second))
    return in_step(timeline(*first), timeline(*second), durations_s=durations_s)


def test_the_same_share_of_a_phase_belongs_together():
    step = mapping([("A", 10), ("B", 40)], [("A", 30), ("B", 20)])
    assert [step.to_second(time_s) for time_s in (0, 5, 10, 30, 50)] == [0, 15, 30, 40, 50]


def test_a_case_waits_while_the_other_is_in_a_phase_that_it_lacks():
    step = mapping([("A", 10), ("B", 40), ("C", 10)], [("A", 20), ("C", 20)])
    assert [step.to_second(time_s) for time_s in (10, 30, 50, 55)] == [20, 20, 20, 30]


def test_of_a_repeated_phase_the_main_visit_is_paired():
    step = mapping(
        [("A", 10), ("B", 2), ("A", 3), ("B", 50), ("C", 10)], [("A", 10), ("B", 100), ("C", 5)]
    )
    assert step.to_second(40) == 60


def test_a_phase_that_resumes_after_a_gap_is_one_visit():
    assert mapping([("A", 10), (None, 5), ("A", 5)], [("A", 40)]).to_second(10) == 20


def test_with_no_phases_the_cases_keep_to_the_same_share():
    assert mapping([(None, 10)], [("A", 50)]).to_second(2) == 10


@given(any_steps, any_steps)
def test_time_never_runs_back_and_paired_visits_meet(first, second):
    step = mapping(first, second)
    for times_s, steps in ((step.first_s, first), (step.second_s, second)):
        assert list(times_s) == sorted(times_s)
        assert (times_s[0], times_s[-1]) == (0, length_s(steps))
    for one, other in step.shared:
        assert one.label == other.label
        assert step.to_second(one.middle_s) == pytest.approx(other.middle_s)
    assert bool(step.shared) == bool({*timeline(*first).labels} & {*timeline(*second).labels})


@given(any_steps)
def test_a_case_is_in_step_with_itself(steps):
    step = mapping(steps, steps)
    assert step.first_s == step.second_s
