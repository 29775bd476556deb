"""Every way to a recording's pictures gives what a player shows."""

import io
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from tests import tagged
from tests.footage import counter, read_counter, scenes, through_scope, write_video
from trocar.library.intake.grouping import Grouping
from trocar.video import PictureArea, Recording, find_recordings, follow, replay
from trocar.video.canvas import Canvas
from trocar.video.cutting import Excerpt
from trocar.video.cutting_mp4 import Conversion
from trocar.video.full_frames import frames_across, frames_through
from trocar.video.reading import AS_STORED, Reading

SHOWN = tagged.tissue()
SHORT = {"duration_s": 2, "fps": 5}


def beside_a_panel(time_s):
    return np.pad(SHOWN(time_s), ((6, 10), (2, 40), (0, 0)), constant_values=255)


def preview(size):
    return lambda time_s: np.full((*size[::-1], 3), 128, np.uint8)


PANEL = {"left": 2, "top": 6, "right": 40, "bottom": 10}
KINDS = {
    "crop.mov": lambda path: tagged.with_crop(path, beside_a_panel, **PANEL, **SHORT),
    "crop.mkv": lambda path: tagged.with_crop(path, beside_a_panel, **PANEL),
    **{
        f"mirror-{n}.mp4": lambda path, n=n: tagged.with_mirror(path, SHOWN, degrees=n, **SHORT)
        for n in (0, 90, 180, 270)
    },
    "pq.mov": lambda path: tagged.in_hdr(path, SHOWN, transfer="pq"),
    "hlg.mkv": lambda path: tagged.in_hdr(path, SHOWN, transfer="hlg"),
    **{
        f"{packing}{', squeezed' * half}.mp4": lambda path, packing=packing, half=half: (
            tagged.in_stereo(path, SHOWN, packing, is_squeezed=half, **SHORT)
        )
        for packing in ("side by side", "top and bottom", "rows")
        for half in (False, True)
    },
    "columns.mkv": lambda path: tagged.in_stereo(
        path, SHOWN, "columns", tag="col_interleaved_lr", **SHORT
    ),
    "larger-preview.mp4": lambda path: tagged.with_tracks(
        path, [(preview((320, 240)), "libx264", 5, False), (SHOWN, "libx264", 5, True)]
    ),
    "h264-preview.mkv": lambda path: tagged.with_tracks(
        path, [(preview((80, 60)), "libx264", 5, False), (SHOWN, "mjpeg", 5, False)]
    ),
    "slow-default-preview.mov": lambda path: tagged.with_tracks(
        path, [(preview((320, 240)), "libx264", 1, True), (SHOWN, "mpeg4", 5, False)]
    ),
}


def excerpt(recording, start_s, end_s):
    return Excerpt(
        recording=recording, area=PictureArea(), start_s=start_s, end_s=end_s, censor=None
    )


def whole_pictures(recording, time_s):
    """As a clip, a piece and the search for text have it."""
    canvas = Canvas(recording.width, recording.height)
    (shot,) = excerpt(recording, time_s, time_s + 0.01).shots(canvas)
    conversion = Conversion(excerpt(recording, time_s, time_s + 0.2))
    with av.open(io.BytesIO(conversion.piece(time_s + 0.2))) as piece:
        played = next(piece.decode(video=0)).to_ndarray(format="rgb24")
    conversion.close()
    (frame,) = frames_through(recording, time_s, time_s + 0.01, step_s=1)
    return [canvas.pixels(shot.planes, width=canvas.width), played, np.asarray(frame.image)]


def small_frames(recording, time_s):
    """As indexing, a replay and a live run have it."""
    sources = recording.sample(1), replay(recording, 1), follow(recording.path, 1)
    return [frame for each in sources for frame in each if frame.time_s == pytest.approx(time_s)]


def difference(pixels, expected):
    resized = Image.fromarray(pixels).resize(expected.shape[1::-1], Image.BILINEAR)
    return np.abs(np.asarray(resized) - expected.astype(int)).mean()


@pytest.mark.parametrize("kind", KINDS)
def test_pictures_are_those_of_a_player(tmp_path, kind):
    path = KINDS[kind](tmp_path / kind)
    recording = Recording(path)
    assert (recording.width, recording.height) == (160, 120)
    small = [frame.pixels() for frame in small_frames(recording, 1)]
    assert len(small) == 3
    for pixels in [*small, *whole_pictures(recording, 1)]:
        assert difference(pixels, SHOWN(1)) < 5
        assert pixels.min(axis=2).max() < 150  # not a line of the panel
    surveyed = next(frames_across(recording, apart_s=1, fewest=1))
    assert difference(np.asarray(surveyed.image), SHOWN(0)) < 5
    again = Recording(path, readings=recording.readings)
    assert list(again.sample(1)) == list(recording.sample(1))
    assert difference(Recording(path, readings=[AS_STORED]).frame_at(1).pixels(), SHOWN(1)) > 6


@pytest.mark.parametrize(("size", "shown"), [((160, 120), (160, 120)), ((80, 150), (320, 180))])
def test_eyes_between_black_bars_keep_their_shape(tmp_path, size, shown):
    def paint(time_s, disparity=0):
        down, across = (180 - size[1]) // 2, (160 - size[0]) // 2
        return np.pad(tagged.tissue(size)(time_s, disparity), ((down,) * 2, (across,) * 2, (0, 0)))

    recording = Recording(path := tagged.in_stereo(tmp_path / "a.mp4", paint, "side by side"))
    assert recording.readings[0].stereo == "side by side"
    assert (recording.width, recording.height) == pytest.approx(shown, abs=3)
    again = Recording(path, readings=recording.readings)
    assert list(again.sample(1)) == list(recording.sample(1))


def test_a_tag_tells_of_two_eyes_where_the_pictures_do_not(tmp_path):
    def paint(time_s, disparity=0):
        return preview((160, 120))(0) if disparity else SHOWN(time_s)

    path = tagged.in_stereo(tmp_path / "a.mkv", paint, "top and bottom", tag="top_bottom", **SHORT)
    recording = Recording(path)
    assert (recording.width, recording.height) == (160, 120)
    assert difference(recording.frame_at(1).pixels(), SHOWN(1)) < 4


@pytest.mark.parametrize(
    "paint", [SHOWN, counter(), through_scope(SHOWN), *(scenes([n]) for n in range(6))]
)
def test_one_eye_is_not_taken_for_two(tmp_path, paint):
    assert Recording(write_video(tmp_path / "a.mp4", paint, **SHORT)).readings[0].is_plain


def test_no_public_recording_is_taken_for_3d(real_data):
    paths = find_recordings([real_data])
    assert paths
    assert [path for path in paths if not Recording(path).readings[0].is_plain] == []


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
def test_the_clock_starts_with_the_sound(tmp_path, suffix):
    recording = Recording(tagged.with_sound_first(tmp_path / f"a{suffix}", counter(), lead_s=3))
    assert (recording.duration_s, recording.damage) == (pytest.approx(7), [])
    assert recording.sample_times(1) == pytest.approx([3, 4, 5, 6])
    pictures = [*small_frames(recording, 5), *whole_pictures(recording, 5)]
    assert list(map(read_counter, pictures)) == [2] * 6
    canvas = Canvas(96, 80)
    for end_s, count in ((2, 1), (3.4, 3)):
        first, *_ = shots = list(excerpt(recording, 1, end_s).shots(canvas))
        assert (len(shots), first.end_s) == (count, 3)
        assert (first.planes == canvas.black()).all()


@pytest.mark.parametrize(("second_start_s", "starts_s"), [(0, [1, 6]), (4, [1, 5])])
def test_a_part_waits_for_its_picture_unless_the_clock_runs_on(tmp_path, second_start_s, starts_s):
    paths = [
        tagged.with_sound_first(tmp_path / f"{name}.ts", counter(), lead_s=1, start_s=start_s)
        for name, start_s in (("a", 0), ("b", second_start_s))
    ]
    recording = Recording(paths)
    for one in (recording, Recording(paths, readings=recording.readings)):
        assert [start_s for start_s, _ in one.timed_parts()] == pytest.approx(starts_s)


@pytest.mark.parametrize(
    ("size", "aspect"), [((214, 120), 1), ((90, 120), 1), ((160, 120), Fraction(4, 3))]
)
def test_a_view_stays_round_after_a_change_of_shape(tmp_path, size, aspect):
    def round_view(width, aspect=1):
        box = round(width / 2 - 40 / aspect), 20, round(width / 2 + 40 / aspect), 100
        return through_scope(SHOWN, size=(width, 120), box=box)

    paints = round_view(160), round_view(size[0], aspect)
    path = tagged.changing_shape(tmp_path / "a.ts", paints, pixel_aspects=(1, aspect))
    recording = Recording(path)
    area = recording.picture_area
    shape = 160 * (area.right - area.left), 120 * (area.bottom - area.top)
    for time_s in (1, 5):
        stored = Image.fromarray(recording.frame_at(time_s).pixels()).resize(
            tuple(map(round, shape))
        )
        for pixels in [np.asarray(stored), *whole_pictures(recording, time_s)]:
            lit = pixels[..., 0] > 60
            assert lit.any(axis=0).sum() == pytest.approx(lit.any(axis=1).sum(), abs=3)


def test_other_pixels_of_the_same_shape_get_no_bars(tmp_path):
    paints = tagged.tissue((120, 120)), SHOWN
    path = tagged.changing_shape(tmp_path / "a.ts", paints, pixel_aspects=(Fraction(4, 3), 1))
    recording = Recording(path)
    assert difference(recording.frame_at(5).pixels(), SHOWN(2)) < 4
    assert recording.readings[0].is_plain


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    reading=st.builds(
        Reading,
        crop=st.sampled_from([(0.0, 0.0, 1.0, 1.0), (0.25, 0.125, 0.75, 1.0)]),
        stereo=st.sampled_from(["", "side by side", "top and bottom"]),
        is_mirrored=st.booleans(),
        turns=st.integers(0, 3),
    ),
    corner=st.tuples(st.integers(0, 12), st.integers(0, 12)),
)
def test_a_box_covers_the_same_pixels_in_another_reading(reading, corner):
    before = np.zeros((32, 32), bool)
    left, top = (2 * n for n in corner)
    before[top : top + 4, left : left + 8] = True
    stored = np.rot90(before, -reading.turns - 2 * reading.is_mirrored)
    a, b, c, d = (round(32 * edge) for edge in reading.crop)
    axis = int(reading.stereo == "side by side")
    eye = np.any(np.split(stored[b:d, a:c], 2 if reading.stereo else 1, axis), axis=0)
    expected = np.rot90(eye[:, ::-1] if reading.is_mirrored else eye, reading.turns)
    covered = np.zeros_like(expected)
    for edges in AS_STORED.carried((left / 32, top / 32, (left + 8) / 32, (top + 4) / 32), reading):
        a, b, c, d = PictureArea(*edges).in_pixels(*covered.shape[::-1])
        covered[b:d, a:c] = True
    assert (covered == expected).all()


@pytest.mark.parametrize(
    "names",
    [
        ["GH010155", "GH020155", "GH010156", "GH020156"],
        ["YDXJ0155", "YN010155", "YN020155", "YDXJ0156"],
        ["MOV009", "MOV00A", "MOV010"],
        ["GX010009", "GX100009", "GX010010"],
        ["GOPR0155", "GP010155", "GP020155", "GOPR0156", "GP010156"],
    ],
)
def test_an_action_cameras_chapters_are_in_order(tmp_path, names):
    paths = [tmp_path / f"{name}.MP4" for name in names]
    for path in paths:
        path.touch()
    for named in ([tmp_path], paths, sorted(paths)):
        assert Grouping(case="a").find(named)[0].paths == tuple(paths)
    assert Grouping(each_folder=True).find([tmp_path])[0].paths == tuple(paths)
