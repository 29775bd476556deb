import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.theatre import bag, blanket, cues_of, room, skin, tissue
from trocar.privacy.cues import PALETTE, TISSUE
from trocar.privacy.detector import Detector
from trocar.privacy.exemplars import Exemplars, exemplars_from
from trocar.privacy.stretches import corrected, without
from trocar.timeline import Span, Timeline


def plain(colour):
    return np.full((200, 200, 3), colour)


def with_evidence(levels):
    cues = np.zeros((len(levels), PALETTE.start + 1), np.float32)
    cues[:, TISSUE] = levels
    return cues


@pytest.mark.parametrize("light", [0.4, 0.7, 1])
def test_tissue_is_shown_and_the_rest_hidden_at_any_exposure(light):
    inside = [tissue(0), plain((250, 30, 25))]
    outside = [room(0), skin(0), plain((235, 190, 185)), plain(0), plain(255)]
    assert not Detector().looks_outside(cues_of(*(p * light for p in inside))).any()
    assert Detector().looks_outside(cues_of(*(p * light for p in outside))).all()


def test_doubtful_pictures_are_hidden_only_beside_an_outside_one():
    levels = [0.9, 0.3, 0.9, 0.9, 0.9, 0.3, 0, *[0.3] * 9]
    stretches = Detector().stretches(with_evidence(levels), np.arange(16.0), duration_s=16)
    assert stretches == [[4, 11]]


@given(st.lists(st.tuples(st.floats(0.02, 20), st.floats(0, 1)), min_size=1))
def test_stretches_are_apart_and_cover_each_outside_picture_while_it_shows(samples):
    steps_s, levels = np.array(samples).T
    edges_s = np.append(0, steps_s.cumsum())
    cues = with_evidence(levels)
    stretches = Detector().stretches(cues, edges_s[:-1], duration_s=edges_s[-1])
    assert (np.diff(np.ravel(stretches)) > 0).all()
    assert all(start_s >= 0 and end_s <= edges_s[-1] for start_s, end_s in stretches)
    for index in np.flatnonzero(Detector().looks_outside(cues)):
        assert any(a <= edges_s[index] and edges_s[index + 1] <= b for a, b in stretches)


def test_a_black_opening_says_nothing_of_what_a_recording_is():
    cues = cues_of(*[plain(0)] * 9, tissue(0))
    assert Detector().share_outside(cues, has_scope_mask=True) == 0


def test_plain_red_counts_as_inside_only_through_a_scope():
    cues = cues_of(plain((250, 30, 25)))
    assert Detector().share_outside(cues, has_scope_mask=False) == 1
    assert Detector().share_outside(cues, has_scope_mask=True) == 0


def taught(painter, label):
    """By a case of tissue whose first two frames are the painter's, and said to be `label`."""
    cues = cues_of(painter(0), painter(1), *map(tissue, range(8)))
    said, untaught = Timeline([Span(0, 2, label)]), Detector().looks_outside(cues)
    return Detector(Exemplars(exemplars_from(cues, np.arange(10.0), said, looked_outside=untaught)))


@pytest.mark.parametrize(
    ("painter", "label", "hidden"),
    [
        (bag, "unsure", {room, skin, bag}),
        (bag, "inside", {room, skin}),
        (blanket, "Outside", {room, skin, bag, blanket}),
        (room, "inside", {room, skin, bag}),  # a careless mark does not open the theatre
        (tissue, "outside", {room, skin, bag}),  # nor does one made for another reason hide all
    ],
)
def test_what_a_correction_teaches(painter, label, hidden):
    painters = [tissue, room, skin, bag, blanket]
    judged = taught(painter, label).looks_outside(cues_of(*(each(7) for each in painters)))
    assert {each for each, is_outside in zip(painters, judged, strict=True) if is_outside} == hidden


def timelines(*labels):
    spans = st.tuples(st.integers(0, 20), st.integers(1, 8), st.sampled_from(labels))
    return st.lists(spans.map(lambda s: Span(s[0], s[0] + s[1], s[2])), max_size=4).map(Timeline)


@given(timelines("a", "b"), timelines("c", "d"))
def test_what_is_left_of_each_span_is_what_no_hole_covers(spans, holes):
    rest = without(spans, holes)
    for time_s in np.arange(0.5, 30):
        before, after = (
            sorted(s.label for s in each if s.start_s <= time_s < s.end_s) for each in (spans, rest)
        )
        assert after == ([] if holes.label_at(time_s) else before)


@given(timelines("outside"), timelines("outside", "inside", "unsure"))
def test_a_person_overrules_the_detector_and_hiding_overrules_showing(detected, corrections):
    hidden = corrected(detected, corrections)
    for time_s in np.arange(0.5, 30):
        said = {span.label for span in corrections if span.start_s <= time_s < span.end_s}
        expected = said != {"inside"} if said else detected.label_at(time_s) is not None
        assert (hidden.label_at(time_s) == "outside") == expected
