import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.paper_operations import signalled
from trocar.training.sequences import MOST_STEPS_A_FRAME, StepSequence, paced, step_counts


def test_frames_near_their_ticks_take_a_step_each_and_gaps_are_bounded():
    times_s = np.array([7.3, 7.6, 9.4, 9.45, 12.0, 3600.0])
    assert step_counts(times_s, 1.0).tolist() == [1, 1, 1, 0, 3, MOST_STEPS_A_FRAME]


@given(st.lists(st.floats(0.01, 20), min_size=1, max_size=20), st.sampled_from([0.2, 1.0, 4.0]))
def test_a_stream_takes_the_same_steps_as_a_whole_case(gaps_s, period_s):
    times_s, taken = np.cumsum(gaps_s), []
    step = paced(lambda vector: taken.append(vector[0]) or len(taken), period_s)
    answers = [step(np.full((3, 3, 1), at, np.float16), t) for at, t in enumerate(times_s)]
    counts = step_counts(times_s, period_s)
    assert taken == np.arange(len(times_s)).repeat(counts).tolist()
    assert answers == counts.cumsum().tolist()


def test_the_period_is_that_of_footage_slower_than_the_library():
    slow = signalled([("a", 0, 5), ("b", 1, 5)], period_s=4)
    course = StepSequence.of([slow], labels=["a", "b"], rate_hz=1)
    assert (course.period_s, course.frames.tolist()) == (4, list(range(10)))


def test_windows_stay_inside_their_operations():
    operations = [signalled([("a", 0, 2)]), signalled([("b", 1, 2), ("", 2, 2), ("a", 0, 2)])]
    course = StepSequence.of(operations, labels=["a", "b"], rate_hz=1)
    steps, classes = course.windows(np.array([1, 2, 5]), length=3)
    assert steps.tolist() == [[0, 1, 1], [2, 3, 4], [5, 6, 7]]
    assert classes.tolist() == [[0, 0, -1], [1, 1, -1], [-1, 0, 0]]
