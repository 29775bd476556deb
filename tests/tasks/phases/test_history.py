import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trocar.tasks.phases.default.classifiers import ClassifierInputs, TimeScales
from trocar.tasks.phases.default.history import History

WINDOWS_S = [3.0, 10.0]


def recording(seed, frames=60):
    random = np.random.default_rng(seed)
    times_s = random.uniform(0.3, 2, frames).cumsum()
    return times_s, *random.random((2, frames, 2), dtype=np.float32)


@given(st.integers(0, 1000), st.integers(0, 59))
def test_history_is_its_definition(seed, frame):
    times_s, appearance, tools = recording(seed)
    history = History(windows_s=WINDOWS_S, appearance=2, tools=2)
    history.add(times_s, appearance, tools)
    [means], [rest] = history.describe(np.array([frame]))

    now_s, past = times_s[frame], range(frame + 1)
    windows = [[i for i in past if times_s[i] >= now_s - window_s] for window_s in WINDOWS_S]
    seen = [[i for i in past if tools[i, tool] > 0.5] for tool in range(2)]
    in_view_s = [sum(times_s[i] - times_s[i - 1] for i in frames if i) for frames in seen]
    since_s = [now_s - times_s[frames[-1]] if frames else 64 * 10 for frames in seen]
    first_s = [now_s - times_s[frames[0]] if frames else 0 for frames in seen]
    assert means == pytest.approx(np.array([appearance[rows].mean(0) for rows in windows]), 1e-4)
    assert rest[:4] ** 2 == pytest.approx(np.ravel([tools[rows].mean(0) for rows in windows]), 1e-4)
    lengths_s = [*in_view_s, *since_s, *first_s, now_s - times_s[0]]
    assert np.expm1(rest[4:]) == pytest.approx(lengths_s, 1e-4)


@given(st.integers(0, 1000), st.lists(st.integers(1, 59), unique=True, max_size=20))
def test_an_online_reading_is_the_same_in_any_pieces(seed, cuts):
    """Training reads a recording whole, and a stream reads it a frame at a time."""
    times_s, plain, _ = recording(seed)
    tool_weights = np.array([[1, 0], [0, 1], [0, 0]], dtype=np.float32)

    def read(pieces):
        inputs, found = ClassifierInputs(TimeScales(1, 8, 60), tool_weights, online=True), []
        for rows in pieces:
            inputs.add(times_s[rows], plain[rows])
            appearance, rest = inputs.context(np.arange(len(rows)))
            found.append(np.hstack([appearance.reshape(len(rows), -1), rest]))
        return np.concatenate(found)

    frames = np.arange(60)
    assert read(np.split(frames, sorted(cuts))) == pytest.approx(read([frames]), abs=1e-5)
