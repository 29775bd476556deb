import pytest
from hypothesis import given
from hypothesis import strategies as st

from trocar import Span, Timeline
from trocar.store.retiming import Retiming


@given(
    st.lists(st.tuples(st.integers(1, 9000), st.booleans()), min_size=1).filter(lambda p: p[-1][1])
)
def test_a_span_over_a_whole_case_covers_just_its_parts_in_a_longer_one(parts):
    durations_s = [frames / 29.97 for frames, _ in parts]
    positions = [position for position, (_, is_own) in enumerate(parts) if is_own]
    length_s = sum(durations_s[position] for position in positions)
    moved = Retiming.of_parts(positions, durations_s).timeline(Timeline([Span(0, length_s, "a")]))
    assert sum(span.duration_s for span in moved) == pytest.approx(length_s, abs=1e-3)
    for position, duration_s in enumerate(durations_s):
        middle_s = sum(durations_s[:position]) + duration_s / 2
        assert (moved.label_at(middle_s) == "a") == (position in positions)
