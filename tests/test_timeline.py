import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trocar import Span, Timeline, UsageError


@given(st.lists(st.integers(-1, 2), min_size=1, max_size=40))
def test_samples_survive_becoming_spans(classes):
    times_s = np.arange(len(classes)) / 3
    timeline = Timeline.from_samples(times_s, classes, labels="abc", end_s=len(classes) / 3)
    assert timeline.sample(times_s, labels="abc").tolist() == classes
    assert timeline.joined() == timeline


def test_spans_are_half_open_and_gaps_are_unlabelled():
    timeline = Timeline([Span(5, 6, "b"), Span(0, 2, "a")])
    assert [timeline.label_at(time_s) for time_s in (0, 2, 5, 6)] == ["a", None, "b", None]


def test_joining_keeps_overlapping_labels_apart():
    spans = [Span(0, 2, "a"), Span(1, 9, "b"), Span(2, 4, "a"), Span(5, 6, "a")]
    assert list(Timeline(spans).joined()) == [Span(0, 4, "a"), Span(1, 9, "b"), Span(5, 6, "a")]


def test_within_cuts_spans_at_its_ends():
    timeline = Timeline([Span(0, 2, "a"), Span(2, 9, "b"), Span(9, 10, "c")])
    assert list(timeline.within(2, 5)) == [Span(2, 5, "b")]


@pytest.mark.parametrize("times_s", [(-1, 2), (2, 2), (0, float("inf")), (float("nan"), 1)])
def test_impossible_spans_are_refused(times_s):
    with pytest.raises(UsageError):
        Span(*times_s)
