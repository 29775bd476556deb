from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.advice import raises_advised
from tests.labelled import rows_of, saved
from trocar.errors import InputError
from trocar.labels import Annotation, read_all, to_tracks
from trocar.labels.annotation import Entry


def tracks_of(*spans):
    entries = [Entry("row 1", *span) for span in spans]
    return to_tracks(Annotation(path=Path("op.csv"), format="table", entries=entries))


def frames(tmp_path, numbers, **options):
    file = saved(tmp_path / "op.txt", "Frame\tPhase\n" + "".join(f"{n}\ta\n" for n in numbers))
    return read_all([file], **options).annotations[0]


def test_the_label_that_lies_over_others_moves_whole():
    tracks = tracks_of((0, 50, "a"), (40, 60, "bleed"), (50, 90, "b"), (95, 99, "Bleed"))
    assert rows_of(tracks["phase"]) == [(0, 50, "a"), (50, 90, "b")]
    assert rows_of(tracks["overlaps"]) == [(40, 60, "bleed"), (95, 99, "bleed")]


def test_a_second_typed_twice_is_no_overlap():
    tracks = tracks_of((0, 51, "a"), (50, 90, "b"), (50, 90, "b"))
    assert {name: rows_of(one) for name, one in tracks.items()} == {
        "phase": [(0, 50, "a"), (50, 90, "b")]
    }


@given(
    st.lists(st.tuples(st.integers(0, 30), st.integers(1, 9), st.sampled_from("abc")), min_size=1)
)
def test_phases_never_overlap_and_no_label_is_lost(spans):
    spans = [(2 * start, 2 * (start + length), label) for start, length, label in spans]
    tracks = tracks_of(*spans)
    assert all(a.end_s <= b.start_s for a, b in pairwise(tracks["phase"]))
    kept = [row for one in tracks.values() for row in rows_of(one)]

    def seconds(rows):
        return {(t, label) for start, end, label in rows for t in range(int(start), int(end))}

    assert seconds(kept) == seconds(spans)


def test_one_row_too_many_and_a_late_start_are_accepted(tmp_path):
    tracks = to_tracks(frames(tmp_path, range(500, 1501, 100)), duration_s=60)
    assert rows_of(tracks["phase"]) == [(20, 60, "a")]


@pytest.mark.parametrize("true_fps", [30, 50, 10, 1])
def test_frames_counted_at_another_rate_are_never_stretched(tmp_path, true_fps):
    numbers = range(60 * true_fps)
    with raises_advised(InputError, match=f"counted at 25 fps.*fit at {true_fps} fps.*--fps"):
        to_tracks(frames(tmp_path, numbers), duration_s=60, frame_rate=true_fps)
    tracks = to_tracks(frames(tmp_path, numbers, fps=true_fps), duration_s=60)
    assert rows_of(tracks["phase"]) == [(0, 60, "a")]


def test_rows_that_end_a_little_early_at_the_recordings_own_rate_are_accepted(tmp_path):
    tracks = to_tracks(frames(tmp_path, range(0, 24_625, 25)), duration_s=1000, frame_rate=25)
    assert rows_of(tracks["phase"]) == [(0, 985, "a")]


def test_a_tool_file_is_as_long_as_its_rows_and_not_as_its_last_tool(tmp_path):
    rows = "".join(f"{25 * second}\t{int(second < 96)}\t0\n" for second in range(100))
    (found,) = read_all([saved(tmp_path / "op.txt", f"Frame\tHook\tBag\n{rows}")]).annotations
    assert rows_of(to_tracks(found, duration_s=100, frame_rate=24)["tools"]) == [(0, 96, "Hook")]
    with pytest.raises(InputError, match=r"the last row: .* fit at 26.04 fps"):
        to_tracks(found, duration_s=96)
