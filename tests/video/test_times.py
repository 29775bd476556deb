"""Frames carry the time at which a player shows them, however the file keeps time."""

from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.footage import counter, counter_clip, read_counter
from trocar.errors import UsageError
from trocar.video import Recording, packets

B_FRAMES = {"x264-params": "bframes=3:b-adapt=0:scenecut=0"}
OPEN_GROUPS = {"x264-params": "bframes=3:b-adapt=0:scenecut=0:open-gop=1"}
KINDS = {
    "b-frames.mp4": {"options": B_FRAMES},
    "open-groups.mp4": {"options": OPEN_GROUPS},
    "open-groups.mkv": {"options": OPEN_GROUPS},
    "open-groups.ts": {"options": OPEN_GROUPS},
    "gradual-refresh.mp4": {"options": {"x264-params": "intra-refresh=1:bframes=0:scenecut=0"}},
    "fragmented.mp4": {"container_options": {"movflags": "frag_keyframe+empty_moov"}},
    "without-cues.mkv": {"container_options": {"live": "1"}},
    "hevc.mov": {"codec": "libx265"},
    "hevc.mts": {"codec": "libx265"},
    "h264-without-display-times.avi": {"codec": "libx264", "options": B_FRAMES},
    "h264-open-groups.avi": {"codec": "libx264", "options": OPEN_GROUPS},
    "mpeg4-b-frames.avi": {"options": {"bf": "2"}},
    "mjpeg.avi": {"codec": "mjpeg", "pix_fmt": "yuvj420p"},
    "vp8.webm": {},
    "b-frames.mpg": {"options": {"bf": "2"}},
    "b-frames.mxf": {"options": {"bf": "2"}},
    "bare.h264": {"options": B_FRAMES},
    "bare.m2v": {"codec": "mpeg2video", "options": {"bf": "2"}},
    "plain.wmv": {},
    "plain.flv": {},
}


def assert_true_times(frames, *, tolerance_s=0.0011):
    assert frames
    assert [read_counter(f) for f in frames] == pytest.approx(
        [f.time_s for f in frames], abs=tolerance_s
    )


@pytest.fixture(scope="module", params=KINDS)
def recording(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("kinds") / request.param
    return Recording(counter_clip(path, duration_s=6, keyframe_every=30, **KINDS[request.param]))


def test_every_kind_of_file_is_sampled_at_true_times(recording):
    frames = list(recording.sample(2))
    assert_true_times(frames)
    assert [f.time_s for f in frames] == recording.sample_times(2)
    assert [f.time_s for f in frames] == pytest.approx(np.arange(12) / 2, abs=0.25)
    assert (recording.duration_s, recording.frame_rate) == pytest.approx((6, 25))
    assert recording.damage == []


def test_a_seek_gives_the_picture_that_reading_from_the_start_gives(recording):
    with av.open(recording.path) as container:
        from_start = [read_counter(image.to_image()) for image in container.decode(video=0)]
    every = list(recording.sample(25))
    assert [read_counter(frame) for frame in every] == from_start
    for number in (149, 0, 29, 30, 31, 59, 58, 88, 119):
        assert recording.frame_at(number / 25 + 0.03) == every[number]
    assert recording.damage == []


def test_a_stretch_gives_every_picture_on_screen_during_it(recording):
    pictures = [(t, read_counter(image.to_image())) for t, image in recording.pictures(1.1, 2.5)]
    assert pictures == [(number / 25, number / 25) for number in range(27, 63)]


def test_frames_do_not_depend_on_the_number_of_threads(recording):
    alone, crowd = (list(Recording(recording.path, threads=n).sample(3)) for n in (1, 5))
    assert alone == crowd


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
@pytest.mark.parametrize("start_s", [0.07, 10])
def test_time_counts_from_the_first_picture(tmp_path, suffix, start_s):
    recording = Recording(
        counter_clip(tmp_path / f"late{suffix}", start_s=start_s, keyframe_every=20)
    )
    assert_true_times(list(recording.sample(2)))
    assert recording.duration_s == pytest.approx(4, abs=0.002)
    assert recording.start_offset_s == pytest.approx(start_s, abs=0.02)
    assert recording.damage == []


def test_pictures_that_an_edit_list_hides_are_not_shown(tmp_path):
    recording = Recording(counter_clip(tmp_path / "trimmed.mp4", start_s=-0.6))
    assert [(f.time_s, read_counter(f)) for f in recording.sample(1)] == [
        (0, 0.6),
        (1, 1.6),
        (2, 2.6),
        (3, 3.6),
    ]


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_ntsc_rate_is_right_to_the_frame_an_hour_in(tmp_path, suffix):
    rate = Fraction(30000, 1001)
    numbers = [*range(0, 108_000, 900), *range(108_000, 108_300)]
    times_s = [float(number / rate) for number in numbers]
    recording = Recording(
        counter_clip(tmp_path / f"a{suffix}", fps=rate, times_s=times_s, keyframe_every=50)
    )
    assert read_counter(recording.frame_at(3605.0)) == round(float(108_041 / rate), 3)
    assert_true_times(list(recording.sample(1, start_s=3600)))
    assert recording.frame_rate == pytest.approx(29.97, abs=0.01)
    assert recording.damage == []


@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    steps_ms=st.lists(st.sampled_from([10, 33, 40, 200, 2500]), min_size=1, max_size=60),
    rate_hz=st.sampled_from([0.2, 1, 5]),
    suffix=st.sampled_from([".mp4", ".mkv", ".ts"]),
    share=st.floats(0, 1),
)
def test_variable_rates(tmp_path_factory, steps_ms, rate_hz, suffix, share):
    times_s = np.cumsum([0, 40, 40, *steps_ms]) / 1000
    path = tmp_path_factory.mktemp("variable") / f"a{suffix}"
    recording = Recording(counter_clip(path, times_s=times_s, keyframe_every=12))
    frames = list(recording.sample(rate_hz))
    assert_true_times(frames)
    sampled_s = np.array([frame.time_s for frame in frames])
    assert (np.diff(sampled_s) > 0).all()
    assert np.abs(times_s[:, None] - sampled_s).min(axis=1).max() < 1.5 / rate_hz
    asked_s = round(share * times_s[-1], 3)
    assert read_counter(recording.frame_at(asked_s)) == times_s[times_s <= asked_s][-1]
    assert recording.damage == []


def test_time_runs_on_where_the_recorders_clock_starts_again(tmp_path):
    part = counter_clip(tmp_path / "part.ts", duration_s=3, keyframe_every=25).read_bytes()
    (tmp_path / "joined.ts").write_bytes(part * 2)
    recording = Recording(tmp_path / "joined.ts")
    assert recording.duration_s == pytest.approx(6)
    assert read_counter(recording.frame_at(4.2)) == 1.2


def test_a_clip_shorter_than_a_period_gives_one_frame(tmp_path):
    for count in (1, 2, 20):
        recording = Recording(counter_clip(tmp_path / "short.mp4", duration_s=count / 25))
        assert [frame.time_s for frame in recording.sample(1)] == [0]
        assert recording.duration_s == pytest.approx(count / 25)


def test_a_video_slower_than_the_rate_gives_each_picture_once(tmp_path):
    recording = Recording(counter_clip(tmp_path / "slow.mp4", fps=0.25, duration_s=16))
    assert [(f.time_s, read_counter(f)) for f in recording.sample(5)] == [
        (t, t) for t in (0, 4, 8, 12)
    ]
    assert [f.time_s for f in recording.sample(5, start_s=5, end_s=6)] == [4]
    assert recording.duration_s == 16


def test_keyframes_are_preferred_and_a_stretch_is_part_of_the_whole(tmp_path):
    recording = Recording(counter_clip(tmp_path / "a.mp4", keyframe_every=30, options=B_FRAMES))
    whole = list(recording.sample(1))
    assert [frame.time_s for frame in whole] == [0, 1.2, 2.4, 3]
    assert list(recording.sample(1, start_s=1.2, end_s=3)) == whole[1:3]


@pytest.mark.parametrize("options", [{"bf": "0"}, B_FRAMES, OPEN_GROUPS])
@pytest.mark.parametrize(
    ("start_s", "movflags", "is_read_through"),
    [
        (0, "faststart", False),
        (0, "negative_cts_offsets", False),
        (0.07, "faststart", False),
        (-0.6, "faststart", False),
        (-1.9, "faststart", None),
        (0, "frag_keyframe", True),
        (0, "frag_keyframe+empty_moov", True),
    ],
)
def test_a_large_mp4_is_planned_from_its_tables(
    tmp_path, monkeypatch, options, start_s, movflags, is_read_through
):
    path = counter_clip(
        tmp_path / "a.mp4",
        start_s=start_s,
        keyframe_every=20,
        options=options,
        container_options={"movflags": movflags},
    )
    expected, read, read_packets = Recording(path), [], packets.read_packets
    monkeypatch.setattr(packets, "READ_THROUGH_BYTES", 0)
    monkeypatch.setattr(
        packets, "read_packets", lambda *a: (read.append(p) or p for p in read_packets(*a))
    )
    recording = Recording(path)
    assert is_read_through in (None, len(read) == 100)
    assert recording.sample_times(25) == expected.sample_times(25)
    assert list(recording.sample(3)) == list(expected.sample(3))
    assert recording.duration_s == expected.duration_s
    assert (recording.start_offset_s, recording.damage) == (expected.start_offset_s, [])


def test_wrong_calls_name_the_value_and_the_range(tmp_path):
    recording = Recording(counter_clip(tmp_path / "a.mp4"))
    with pytest.raises(UsageError, match=r"9 s is outside .* 0 to 4 s"):
        recording.frame_at(9)
    with pytest.raises(UsageError, match="must come after"):
        recording.sample(1, start_s=2, end_s=1)
    with pytest.raises(UsageError, match="0 Hz"):
        recording.sample(0)


@pytest.mark.parametrize(
    ("name", "numbers", "options"),
    [
        ("paused.mkv", [*range(50), *range(75, 150)], {}),
        ("paused.ts", [*range(50), *range(75, 150)], {}),
        ("dropped.avi", [*range(50), *range(53, 150)], {"bf": "0"}),
    ],
)
def test_a_pause_in_the_picture_while_sound_goes_on_is_no_damage(tmp_path, name, numbers, options):
    with av.open(tmp_path / name, "w") as out:
        video = out.add_stream("libx264", 25, options, width=96, height=80)
        sound = out.add_stream("mp2", 48_000, layout="mono")
        for number in range(150):
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 1920), np.int16), "s16", "mono")
            silence.sample_rate, silence.pts = 48_000, number * 1920
            out.mux(sound.encode(silence))
            if number in numbers:
                image = av.VideoFrame.from_ndarray(counter()(number / 25), "rgb24")
                image.pts = number
                out.mux(video.encode(image))
        out.mux(video.encode(None))
    recording = Recording(tmp_path / name)
    frames = list(recording.sample(25))
    assert_true_times(frames)
    assert (len(frames), recording.damage) == (len(numbers), [])


def test_gradual_refresh_with_b_frames_is_not_damage(tmp_path):
    options = {"x264-params": "intra-refresh=1:bframes=3:scenecut=0"}
    path = counter_clip(tmp_path / "a.mp4", duration_s=16, keyframe_every=25, options=options)
    recording = Recording(path)
    assert [frame.time_s for frame in recording.sample(1)] == recording.sample_times(1)
    assert recording.damage == []
