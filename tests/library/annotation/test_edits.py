from contextlib import suppress
from itertools import pairwise
from math import ceil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trocar import Span, Timeline, UsageError
from trocar.library.annotation.edit_kinds import Mark, Merge, MoveBoundary, Paint, Rename, Split
from trocar.library.annotation.edits import Marked, changed


def spans_after(timeline, change, *, duration_s):
    return changed(Marked(timeline), change, duration_s=duration_s).timeline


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
        ("AAAABB", Mark(2, "C"), "AACCBB"),
        ("AAAABB", Mark(2, "B"), "AABBBB"),
        ("AAAABB", Mark(2), "AA..BB"),
        ("AAbbCC", Paint(1, 99, "D"), "ADDDDD"),
        ("aabbcc", MoveBoundary(2, 3), "aaAbcc"),
        ("aabbcc", MoveBoundary(2, 1), "aBbbcc"),
        ("aabbcc", MoveBoundary(2, 2), "aabbcc"),
        ("AAbbcc", MoveBoundary(2, 3), "AAAbcc"),
        ("AAbbcc", MoveBoundary(2, 1), "ABbbcc"),
        ("AABBCC", MoveBoundary(2, 6), "AAAACC"),
        ("AA..CC", MoveBoundary(2, 5), "AAAACC"),
        ("AA..CC", MoveBoundary(4, -3), "AACCCC"),
        ("aaAbcc", MoveBoundary(3, 1), "aBBbcc"),
        ("AABBCC", Mark(2.0004, "C"), "AACCCC"),
        ("AABBCC", Rename(3, "A"), "AAAACC"),
        ("aabbcc", Merge(1), "aaAAcc"),
        ("Aabbcc", Merge(0), "AaAAcc"),
        ("aabbcc", Rename(2, "B"), "aaBBcc"),
    ],
)
def test_changes(before, change, after):
    assert spans_after(drawn(before), change, duration_s=6) == drawn(after)


@pytest.mark.parametrize(
    ("run", "ended", "still_open"),
    [
        ([Mark(1, "A")], "......", (1, "A")),
        ([Mark(1, "A"), Mark(1, "B")], "......", (1, "B")),
        ([Mark(1, "A"), Mark(3, "B")], ".AA...", (3, "B")),
        ([Mark(1, "A"), Mark(2), Mark(4, "B")], ".A....", (4, "B")),
        ([Mark(0, "A"), Mark(2, "B"), MoveBoundary(2, 4)], "AAAA..", (4, "B")),
        ([Mark(0, "A"), Mark(3, "B"), Mark(2, "B"), Mark(5, "C")], "AABBB.", (5, "C")),
        ([Paint(5, 6, "B"), Mark(1, "A")], ".....B", (1, "A")),
        ([Mark(0, "A"), Mark(4, "B"), MoveBoundary(4, 2)], "AA....", (2, "B")),
        ([Paint(0, 2, "A"), Mark(4, "B"), MoveBoundary(4, 1)], "AA....", (2, "B")),
        ([Mark(1, "A"), Rename(1.015, "B")], "......", (1, "B")),
        ([Mark(4, "A"), Mark(1, "B"), Paint(4, 4.03)], "......", (1, "B")),
        ([Mark(1, "A"), Mark(3, "B"), Merge(2), Mark(5, "C")], ".AA...", (5, "C")),
    ],
)
def test_a_phase_marked_in_a_gap_claims_nothing_until_its_end_is_marked(run, ended, still_open):
    state = Marked(Timeline())
    for change in run:
        state = changed(state, change, duration_s=6)
    assert state == (drawn(ended), (still_open,))


def test_a_phase_marked_over_a_prediction_leaves_it_until_its_end_is_marked():
    begun = changed(Marked(drawn("aaaabb")), Mark(1, "C"), duration_s=6)
    assert begun == (drawn("aaaabb"), ((1, "C"),))
    assert changed(begun, Mark(5), duration_s=6) == (drawn("aCCCCb"), ())


@pytest.mark.parametrize("before", ["aa.bcc", "AA.bcc", "aa.acc"])
def test_a_merge_does_not_cross_a_gap(before):
    with pytest.raises(UsageError, match="a gap follows"):
        spans_after(drawn(before), Merge(1), duration_s=6)


def test_a_split_gives_two_spans_of_one_label():
    halves = Timeline([Span(0, 1, "A"), Span(1, 4, "A")])
    assert spans_after(drawn("AAAA"), Split(1), duration_s=4) == halves
    assert [span.source for span in spans_after(drawn("aaaa"), Split(1), duration_s=4)] == [
        "model"
    ] * 2


@given(st.text("ABab", min_size=10, max_size=10), st.integers(0, 10), st.integers(0, 10))
def test_moving_a_boundary_makes_a_persons_only_what_it_passes(text, time_s, to_s):
    with suppress(UsageError):
        after = spans_after(drawn(text), MoveBoundary(time_s, to_s), duration_s=10)
        untouched = [(0, min(time_s, to_s)), (max(time_s, to_s), 10)]
        assert all(after.within(*part) == drawn(text).within(*part) for part in untouched)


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
    timeline, marks = drawn(text), ()
    for change in run:
        with suppress(UsageError):
            timeline, marks = changed(Marked(timeline, marks), change, duration_s=10)
        theirs = Timeline(span for span in timeline if span.source == "person")
        assert all(0 <= at_s < 10 and theirs.label_at(at_s) is None for at_s, _ in marks)
        assert timeline.end_s <= 10
        assert all(earlier.end_s <= later.start_s for earlier, later in pairwise(timeline))
        for span in timeline:
            if span.source == "model":
                assert span.label.lower() in text[int(span.start_s) : ceil(span.end_s)]
