from itertools import accumulate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.deliveries import write_frames, write_parts
from tests.footage import counter, counter_clip, read_counter, scenes, through_scope
from trocar import InputError
from trocar.video import Recording, replay


@settings(max_examples=8)
@given(lengths=st.lists(st.integers(1, 12), min_size=2, max_size=3))
def test_every_picture_of_any_parts_has_its_true_time(tmp_path_factory, lengths):
    folder, edges_s = tmp_path_factory.mktemp("parts"), [n / 10 for n in accumulate([0, *lengths])]
    paths = [folder / f"{number}.mp4" for number in range(len(lengths))]
    recording = Recording(write_parts(paths, counter(), edges_s, fps=10))
    assert recording.duration_s == pytest.approx(edges_s[-1])
    times_s = [number / 10 for number in range(sum(lengths))]
    pictures = [(t, read_counter(image.to_image())) for t, image in recording.pictures()]
    assert pictures == [(pytest.approx(time_s), time_s) for time_s in times_s]
    for frames in list(recording.sample(3)), list(replay(recording, 3)):
        assert [frame.time_s for frame in frames] == pytest.approx(list(map(read_counter, frames)))
        assert abs(len(frames) - 3 * edges_s[-1]) <= 1
    assert read_counter(recording.frame_at(edges_s[1])) == edges_s[1]
    assert read_counter(recording.frame_at(edges_s[1] - 0.01)) == pytest.approx(edges_s[1] - 0.1)


def test_a_clock_that_runs_on_counts_the_pictures_lost_at_a_cut(tmp_path):
    first = counter_clip(tmp_path / "1.ts", duration_s=1, fps=10, start_s=10)
    second = counter_clip(tmp_path / "2.ts", duration_s=1, fps=10, start_s=11.3)
    assert Recording([first, second]).part_durations_s == pytest.approx([1.3, 1])


def test_a_black_part_has_the_picture_area_of_the_rest(tmp_path):
    lit = through_scope(scenes([0]))
    paths = [tmp_path / "1.mp4", tmp_path / "2.mp4"]
    write_parts(paths, lambda t: lit(t) * (t >= 2), [0, 2, 4], fps=2)
    assert Recording(paths).picture_area == Recording(paths[1]).picture_area
    assert Recording(paths).picture_area.left == pytest.approx(100 / 320, abs=0.02)


def test_parts_of_different_shapes_are_refused(tmp_path):
    sizes = {"1.mp4": (96, 80), "2.mp4": (192, 160), "3.mp4": (160, 80)}
    paths = [counter_clip(tmp_path / name, size=sizes[name], duration_s=0.2) for name in sizes]
    assert Recording(paths[:2]).width == 192
    with pytest.raises(InputError, match=r"3\.mp4 \(160x80\) has another shape"):
        Recording(paths)


def test_frames_keep_their_times_across_gaps_and_bad_stills(tmp_path):
    numbers = [*range(8), *range(12, 20)]
    folder = write_frames(tmp_path, counter(), numbers, fps=4, name="frame_{}.png")
    write_frames(folder, lambda t: counter()(99), numbers, fps=4, name="frame_{}_mask.png")
    (folder / "frame_16.png").write_bytes(b"broken")
    recording = Recording(folder, fps=4)
    assert recording.duration_s == 5
    sampled = [(frame.time_s, read_counter(frame)) for frame in recording.sample(1)]
    assert sampled == [(0, 0), (1, 1), (1.75, 1.75), (3, 3)]
    followed = [(frame.time_s, read_counter(frame)) for frame in replay(recording, 1)]
    assert followed == [(0, 0), (1, 1), (3, 3)]
    assert [line.split(": ")[1] for line in recording.damage] == [
        "its numbering lacks 4 frames, the first after frame_7.png at 0:02",
        "frame_16.png cannot be read",
    ]
    assert [t for t, _ in recording.pictures(1.6, 3.3)] == [1.5, 1.75, 3, 3.25]


def test_frames_numbered_in_steps_are_one_period_apart(tmp_path):
    recording = Recording(write_frames(tmp_path, counter(), range(0, 100, 25), fps=25), fps=1)
    assert [read_counter(frame) for frame in recording.sample(1)] == [0, 1, 2, 3]
    assert recording.damage == []
    assert "in steps of 25" in recording.notes[0]
