import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trocar.index.steps import at_steps, sliding_sums, steps_between


def stepped(times_s, **grid):
    values = np.array(times_s, np.float32)[:, None]
    return at_steps(values, np.array(times_s, float), **grid)[:, 0].tolist()


def test_slow_video_repeats_its_nearest_frame():
    assert stepped([0, 3, 6], duration_s=9, step_s=1) == [0, 0, 3, 3, 3, 6, 6, 6, 6]


def test_frames_closer_than_a_step_are_averaged():
    assert stepped([0, 1, 2, 3, 4, 5], duration_s=6, step_s=3) == [0.5, 3.5]


def test_a_clip_shorter_than_a_step_has_one():
    assert stepped([0.25], duration_s=0.3, step_s=1) == [0.25]


@given(st.floats(0, 20), st.floats(0.001, 30))
def test_every_moment_has_a_step(start_s, length_s):
    steps = steps_between(start_s, start_s + length_s, 0.2, count=100)
    assert 0 <= steps.start < steps.stop <= 100


@pytest.mark.parametrize("length", [1, 2, 3, 7, 20, 45, 64])
def test_sliding_sums_are_the_plain_ones_and_leave_the_rows_alone(length):
    rows = np.arange(128, dtype=np.float32).reshape(64, 2)
    expected = [rows[first : first + length].sum(axis=0).tolist() for first in range(65 - length)]
    assert sliding_sums(rows, length).tolist() == expected
    assert rows.ravel().tolist() == list(range(128))
