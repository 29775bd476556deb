"""Damaged files give what is left of them, at true times, and say what is wrong."""

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.footage import counter, read_counter, scenes, write_video
from trocar.errors import InputError
from trocar.video import Recording

KINDS = {
    "a.mp4": {"container_options": {"movflags": "faststart"}},
    "a.mkv": {"container_options": {"cluster_time_limit": "500"}},
    "a.ts": {},
    "a.avi": {},
    "a.mpg": {},
}


@pytest.fixture(scope="module", params=KINDS)
def intact(request, tmp_path_factory):
    paint, random = counter(), np.random.default_rng(0)

    def grainy(time_s):  # so that every picture takes about as many bytes
        return paint(time_s) + random.integers(0, 24, (80, 96, 1), np.uint8)

    path = tmp_path_factory.mktemp("intact") / request.param
    return write_video(path, grainy, duration_s=20, keyframe_every=50, **KINDS[request.param])


def surviving_times(recording):
    frames = list(recording.sample(1))
    # A program stream dates only some pictures, so one just after a loss may be a frame out.
    tolerance_s = 0.041 if recording.path.suffix == ".mpg" else 0.002
    assert [read_counter(f) for f in frames] == pytest.approx(
        [f.time_s for f in frames], abs=tolerance_s
    )
    return {round(frame.time_s) for frame in frames}


def position_of(path, time_s):
    with av.open(path) as container:
        packets = [packet for packet in container.demux(video=0) if packet.size]
        return max(packet.pos or 0 for packet in packets[: round(time_s * 25) + 1])


@pytest.mark.parametrize("filling", ["zeros", "noise"])
def test_damaged_bytes_in_the_middle(intact, tmp_path, filling):
    content = bytearray(intact.read_bytes())
    start, end = position_of(intact, 8.5) + 40, position_of(intact, 10.5) + 40
    content[start:end] = (
        bytes(end - start) if filling == "zeros" else np.random.default_rng(1).bytes(end - start)
    )
    (tmp_path / intact.name).write_bytes(content)
    recording = Recording(tmp_path / intact.name)
    assert surviving_times(recording) >= {*range(8), *range(13, 20)}
    assert recording.duration_s == pytest.approx(20)
    (report,) = recording.damage
    assert intact.name in report
    assert any(f"damaged at 0:{second:02}" in report for second in (8, 9, 10))


def test_a_file_cut_short(intact, tmp_path):
    (tmp_path / intact.name).write_bytes(intact.read_bytes()[: position_of(intact, 12.5) + 100])
    recording = Recording(tmp_path / intact.name)
    assert surviving_times(recording) >= set(range(12))
    assert recording.duration_s == pytest.approx(12.5, abs=0.5)
    if intact.suffix not in (".ts", ".mpg"):  # which state no length
        assert "cut short" in recording.damage[-1]
        assert "of 0:20" in recording.damage[-1]


@settings(max_examples=12, deadline=None, derandomize=True)
@given(share=st.floats(0, 1), length=st.sampled_from([1, 30, 3000]), seed=st.integers(0, 99))
def test_any_damage_gives_ordered_frames_or_one_line(intact, tmp_path_factory, share, length, seed):
    content = bytearray(intact.read_bytes())
    start = int(share * len(content))
    content[start : start + length] = np.random.default_rng(seed).bytes(length)
    path = tmp_path_factory.mktemp("damaged") / intact.name
    path.write_bytes(content)
    try:
        recording = Recording(path)
        times_s = [frame.time_s for frame in recording.sample(1)]
    except InputError as error:
        message = str(error)
    else:
        assert times_s == sorted(set(times_s))
        assert len(times_s) >= 14, recording.damage
        return
    assert message.startswith(str(path))
    assert "\n" not in message


def test_a_recorder_that_bends_the_standard_throughout_is_not_called_damaged(tmp_path):
    plain = write_video(tmp_path / "plain.h264", counter(), options={"bf": "0"}, keyframe_every=25)
    overlong_message = b"\x00\x00\x01\x06\x05\x7f\x01\x02\x80"
    with av.open(plain) as container:
        bent = b"".join(overlong_message + bytes(p) for p in container.demux(video=0) if p.size)
    (tmp_path / "bent.h264").write_bytes(bent)
    recording = Recording(tmp_path / "bent.h264")
    assert surviving_times(recording) == {0, 1, 2, 3}
    assert recording.damage == []


def test_damage_inside_a_picture_is_noticed_and_a_file_with_one_keyframe_is_read_on(tmp_path):
    one_keyframe = {"keyframe_every": 999, "options": {"bf": "0", "sc_threshold": "0"}}
    path = write_video(tmp_path / "a.mp4", scenes([0]), duration_s=8, **one_keyframe)
    content = bytearray(path.read_bytes())
    start, end = position_of(path, 3.2) + 12, position_of(path, 3.24)
    content[start:end] = bytes(end - start)
    path.write_bytes(content)
    recording = Recording(path)
    assert [frame.time_s for frame in recording.sample(1)] == list(range(8))
    assert recording.damage == [f"{path}: damaged at 0:03"]


def test_a_damaged_timestamp_does_not_stretch_the_recording(tmp_path):
    path = write_video(
        tmp_path / "a.ts", counter(), duration_s=8, keyframe_every=25, options={"bf": "0"}
    )
    content = bytearray(path.read_bytes())
    header = content.index(b"\0\0\1\xe0", position_of(path, 3.4))
    content[header + 10] ^= 0x04  # about three minutes
    path.write_bytes(content)
    recording = Recording(path)
    assert surviving_times(recording) == set(range(8))
    assert (recording.duration_s, recording.damage) == (8, [f"{path}: damaged at 0:03"])
