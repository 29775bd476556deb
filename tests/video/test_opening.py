"""Which files are taken, which are refused and why, and that none is left open."""

import gc
import os
import re
import threading
from pathlib import Path

import av
import numpy as np
import pytest

from tests.footage import counter, counter_clip, read_counter
from tests.systems import NO_SUCH_FILE, WINDOWS, posix_only
from trocar.errors import InputError
from trocar.video import Recording, find_recordings


def refusal(path):
    with pytest.raises(InputError) as caught:
        Recording(path)
    assert str(caught.value).startswith(f"{path}: ")
    assert "\n" not in str(caught.value)
    return str(caught.value)


def test_every_usual_container_is_found_and_read(tmp_path):
    suffixes = ["avi", "mkv", "mov", "MP4", "mpg", "mts", "mxf", "ts", "wmv"]
    name = "Opération 1 50%d" if WINDOWS else "Opération 1: 50%d"
    paths = [counter_clip(tmp_path / f"{name}.{suffix}", duration_s=2) for suffix in suffixes]
    assert set(find_recordings([tmp_path])) == set(paths)
    for path in paths:
        assert read_counter(Recording(path).frame_at(1)) == 1


def test_the_content_counts_not_the_suffix(tmp_path):
    path = counter_clip(tmp_path / "really.mkv").rename(tmp_path / "called.mp4")
    assert Recording(path).duration_s == 4


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_cover_art_as_the_first_stream_is_passed_over(tmp_path, suffix):
    with (
        av.open(counter_clip(tmp_path / "a.mp4")) as source,
        av.open(tmp_path / f"b{suffix}", "w") as out,
    ):
        cover = out.add_stream("mjpeg", width=320, height=320, pix_fmt="yuvj420p")
        cover.disposition = av.stream.Disposition.attached_pic
        moving = out.add_stream_from_template(source.streams.video[0])
        out.mux(cover.encode(av.VideoFrame.from_ndarray(counter((320, 320))(99), "rgb24")))
        for packet in source.demux(video=0):
            if packet.size:
                packet.stream = moving
                out.mux(packet)
    assert [read_counter(frame) for frame in Recording(tmp_path / f"b{suffix}").sample(1)] == [
        0,
        1,
        2,
        3,
    ]


def test_an_mp4_without_its_index(tmp_path):
    content = counter_clip(tmp_path / "a.mp4").read_bytes()
    (tmp_path / "a.mp4").write_bytes(content[: content.index(b"moov") - 4])
    assert "no readable index" in refusal(tmp_path / "a.mp4")


def test_sound_only(tmp_path):
    with av.open(tmp_path / "sound.mp4", "w") as container:
        stream = container.add_stream("aac", 8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
        silence.sample_rate = 8000
        container.mux(stream.encode(silence) + stream.encode(None))
    assert "sound only" in refusal(tmp_path / "sound.mp4")


def test_files_that_are_no_video(tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "letter.mp4").write_text("Dear colleague,\n" * 50)
    assert "empty" in refusal(tmp_path / "empty.mp4")
    assert "not a video" in refusal(tmp_path / "letter.mp4")
    assert re.search(NO_SUCH_FILE, refusal(tmp_path / "gone.mp4"))
    assert "not a file" in refusal(tmp_path)


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile other.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\nother.ts\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_is_refused_rather_than_followed(tmp_path, monkeypatch, playlist):
    counter_clip(tmp_path / "other.ts")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "list.mp4").write_text(playlist)
    assert "playlist" in refusal(tmp_path / "list.mp4")


def test_timestamps_past_the_limit_are_refused(tmp_path):
    assert "limit is 48" in refusal(counter_clip(tmp_path / "a.mkv", times_s=[0, 1, 2, 50 * 3600]))


def test_folders_are_walked_in_natural_order_past_junk(tmp_path):
    wanted = ["day 2/part2.mp4", "day 2/Part10.MOV", "day 10/a.ts"]
    junk = ["._part2.mp4", "Thumbs.db", ".DS_Store", "notes.txt", "$RECYCLE.BIN/old.mp4", "a.png"]
    for name in wanted + junk:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    if not WINDOWS:  # where few users may make links
        (tmp_path / "day 2" / "loop").symlink_to(tmp_path)
    named = [tmp_path, tmp_path / wanted[0], tmp_path / "notes.txt", tmp_path / "gone.mp4"]
    assert find_recordings(named) == [
        tmp_path / name for name in [*wanted, "notes.txt", "gone.mp4"]
    ]


@posix_only("/proc")
@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="counts handles in /proc")
def test_no_handle_or_thread_is_left_behind(tmp_path):
    path = counter_clip(tmp_path / "a.mp4", duration_s=8, keyframe_every=10)
    (tmp_path / "bad.mp4").write_text("no video")
    gc.collect()
    handles, threads = len(os.listdir("/proc/self/fd")), set(threading.enumerate())  # noqa: PTH208
    kept = []
    for _ in range(10):
        kept.append(recording := Recording(path))
        assert len(list(recording.sample(1))) == 8
        abandoned = recording.sample(25)
        next(abandoned), next(abandoned)
        abandoned.close()
        refusal(tmp_path / "bad.mp4")
    # Those of earlier tests may end meanwhile.
    assert len(os.listdir("/proc/self/fd")) <= handles  # noqa: PTH208
    assert set(threading.enumerate()) <= threads


def test_ten_hours(tmp_path):
    path = counter_clip(tmp_path / "long.mp4", fps=0.05, duration_s=36_000, keyframe_every=10)
    recording = Recording(path)
    assert (recording.duration_s, len(recording.sample_times(1))) == (36_000, 1800)
    assert [read_counter(frame) for frame in recording.sample(1, start_s=35_950)] == [
        35_960,
        35_980,
    ]


@pytest.mark.parametrize("suffix", [".mkv", ".mp4", ".avi"])
def test_tags_that_are_not_utf_8_do_no_harm(tmp_path, suffix):
    def tag(stream):
        stream.container.metadata["title"] = stream.metadata["title"] = "Mxller"

    path = counter_clip(tmp_path / f"a{suffix}", duration_s=1, prepare=tag)
    content = path.read_bytes()
    assert b"Mxller" in content
    path.write_bytes(content.replace(b"Mxller", "Müller".encode("latin-1")))
    assert Recording(path).duration_s == 1
