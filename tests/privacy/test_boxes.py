import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from trocar.privacy.boxes import Box, joined, less_dismissed
from trocar.privacy.text.regions import cells, regions


@st.composite
def boxes(draw):
    left, top, right, bottom = (edge + draw(st.integers(0, 3)) / 100 for edge in (0, 0, 0.3, 0.1))
    start_s = draw(st.integers(0, 9))
    return Box(left, top, right, bottom, start_s, start_s + draw(st.integers(1, 4)), "text")


def covers(big, small):
    signs = np.array([1, 1, -1, -1, 1, -1])
    edges = [np.array([*box.edges, box.start_s, box.end_s]) * signs for box in (big, small)]
    return (edges[0] <= edges[1]).all()


@given(st.lists(boxes(), max_size=8), st.sampled_from([0, 2]))
def test_joining_uncovers_nothing(sightings, gap_s):
    together = joined(sightings, gap_s=gap_s)
    assert all(any(covers(big, small) for big in together) for small in sightings)


def test_a_dismissal_holds_for_its_own_place_kind_and_time_alone():
    false = Box(0.1, 0.1, 0.5, 0.2, 10, 20, "text")
    others = [Box(0.1, 0.1, 0.3, 0.2, 12, 14, "text"), Box(*false.edges, 10, 20, "inset")]
    again = Box(0.11, 0.1, 0.5, 0.21, 12, 25, "text")
    assert less_dismissed([*others, again], [false]) == [*others, Box(*again.edges, 20, 25, "text")]


@given(arrays(bool, (7, 9)))
def test_regions_are_those_that_a_flood_finds(mask):
    rest, expected = mask.copy(), []
    while rest.any():
        region, reached = np.zeros_like(rest), [np.argwhere(rest)[0]]
        while len(reached):
            for y, x in reached:
                region[cells((max(x - 1, 0), max(y - 1, 0), x + 2, y + 2))] = True
            reached = np.argwhere(region & rest)
            whole = region & mask
            rest &= ~region
        rows, columns = np.nonzero(whole)
        expected.append((columns.min(), rows.min(), columns.max() + 1, rows.max() + 1))
    assert sorted(regions(mask)) == sorted(expected)


def test_a_dismissal_leaves_other_text_of_the_same_extent_hidden():
    label = Box(0.1, 0.1, 0.5, 0.2, 0, 60, "text", appearance=2**26 - 1)
    name = Box(*label.edges, 20, 25, "text", appearance=2**52 - 2**26)
    found = joined([label, name])
    assert less_dismissed(found, [Box(*label.edges, 0, 60, "text")]) == [name]
    assert less_dismissed(found, [Box(*label.edges, 20, 25, "text")]) == [label]
    assert less_dismissed(found, [Box(*label.edges, 21, 24, "text")]) == found
