from contextlib import suppress
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trocar import Span, Timeline, UsageError
from trocar.library.edits import Mark, Merge, MoveBoundary, Paint, Rename, Split, changed


def drawn(text):
    """A letter a second: capitals are a person's, small letters the model's, dots a gap."""
    spans = [Span(at, at + 1, letter) for at, letter in enumerate(text) if letter != "."]
    return Timeline(
        Span(s.start_s, s.end_s, s.label.upper(), source="person" if s.label.isupper() else "model")
        for s in Timeline(spans).joined()
    )


@pytest.mark.parametrize(
    ("before", "change", "after"),
    [
        ("......", Mark(2, "A"), "..AAAA"),
        ("AAAABB", Mark(2, "C"), "AACCBB"),
        ("AAAABB", Mark(2, "B"), "AABBBB"),
        ("aaaabb", Mark(2, "B"), "aaBBbb"),
        ("AAAABB", Mark(2), "AA..BB"),
        ("AAbbCC", Paint(1, 99, "D"), "ADDDDD"),
        ("aabbcc", MoveBoundary(2, 3), "AAABcc"),
        ("AABBCC", MoveBoundary(2, 6), "AAAACC"),
        ("AA..CC", MoveBoundary(2, 5), "AAAACC"),
        ("AA..CC", MoveBoundary(4, -3), "AACCCC"),
        ("aa.bcc", Merge(1), "AAAAcc"),
        ("aabbcc", Rename(2, "B"), "aaBBcc"),
    ],
)
def test_changes(before, change, after):
    assert changed(drawn(before), change, duration_s=6) == drawn(after)


def test_a_split_gives_two_spans_of_one_label():
    halves = Timeline([Span(0, 1, "A"), Span(1, 4, "A")])
    assert changed(drawn("AAAA"), Split(1), duration_s=4) == halves


times = st.integers(-1, 11).map(float)
names = st.sampled_from("AB")
changes = st.one_of(
    st.builds(Mark, times, st.none() | names),
    st.builds(Paint, times, times, st.none() | names),
    st.builds(MoveBoundary, times, times),
    st.builds(Split, times),
    st.builds(Merge, times),
    st.builds(Rename, times, names),
)


@given(st.text("ABab.", min_size=10, max_size=10), st.lists(changes, max_size=12))
def test_no_run_of_changes_overlaps_spans_or_credits_the_model_with_more(text, run):
    timeline = drawn(text)
    for change in run:
        with suppress(UsageError):
            timeline = changed(timeline, change, duration_s=10)
        assert timeline.end_s <= 10
        assert all(earlier.end_s <= later.start_s for earlier, later in pairwise(timeline))
        for span in timeline:
            if span.source == "model":
                assert set(text[int(span.start_s) : int(span.end_s)]) == {span.label.lower()}
