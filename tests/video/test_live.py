import itertools
import socket
import threading
import time
from contextlib import closing, contextmanager, suppress

import numpy as np
import pytest

from tests.footage import counter_clip, read_counter, scenes, through_scope, write_video
from tests.systems import NO_SUCH_FILE
from trocar.errors import InputError, UsageError
from trocar.video import Recording, follow
from trocar.video.live_feed import Feed
from trocar.video.live_source import LiveSource

LOSSLESS = {"qp": "0", "preset": "ultrafast"}


@contextmanager
def camera(content, *, connections):
    """A loopback server that sends `content` to each caller and hangs up."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(20)

        def serve():
            with suppress(OSError):
                for _ in range(connections):
                    with server.accept()[0] as line:
                        line.sendall(content)
                server.close()

        thread = threading.Thread(target=serve)
        thread.start()
        yield f"tcp://127.0.0.1:{server.getsockname()[1]}"
        thread.join()


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("a.mp4", {"start_s": 10}),
        ("a.ts", {}),
        ("a.mpg", {"options": {"bf": "2"}}),
        ("a.avi", {"codec": "libx264", "options": {"x264-params": "bframes=3:b-adapt=0"}}),
    ],
)
def test_each_tick_takes_the_first_picture_at_or_after_it(tmp_path, name, settings):
    frames = list(follow(counter_clip(tmp_path / name, duration_s=2, **settings), 2))
    assert [frame.time_s for frame in frames] == pytest.approx([0, 0.52, 1, 1.52])
    assert [read_counter(frame) for frame in frames] == [0, 0.52, 1, 1.52]


def test_a_slow_source_gives_each_picture_once(tmp_path):
    path = counter_clip(tmp_path / "a.mp4", fps=0.25, duration_s=12)
    assert [frame.time_s for frame in follow(path, 1)] == [0, 4, 8]


def test_cutting_or_changing_later_pictures_changes_no_earlier_frame(tmp_path):
    round_view, wide_view = through_scope(scenes([0, 1])), scenes([2], size=(320, 180))

    def frames(name, paint, duration_s):
        return list(
            follow(
                write_video(tmp_path / name, paint, duration_s=duration_s, fps=2, options=LOSSLESS),
                1,
            )
        )

    whole = frames("whole.mkv", round_view, 16)
    cut = frames("cut.mkv", round_view, 3)
    changed = frames("changed.mkv", lambda t: round_view(t) if t < 3 else wide_view(t), 16)
    assert whole[:3] == cut == changed[:3]
    assert changed[-1].pixels()[:20, :20].mean() > 40  # the area has followed the change
    recorded = Recording(tmp_path / "whole.mkv").frame_at(10)
    assert np.abs(whole[10].pixels().astype(int) - recorded.pixels()).mean() < 4


def test_a_file_in_real_time_is_not_early_and_a_slow_caller_gets_the_newest(tmp_path):
    path = counter_clip(tmp_path / "a.mp4", duration_s=0.4, keyframe_every=1)
    threads, began_s = set(threading.enumerate()), time.perf_counter()
    frames = follow(path, 25, realtime=True)
    first = next(frames)
    for reader in set(threading.enumerate()) - threads:
        reader.join()
    rest = list(frames)
    assert len(rest) <= 1
    last = [first, *rest][-1]
    assert began_s + last.time_s <= last.arrived_s <= time.perf_counter()


def test_decoding_that_falls_behind_skips_to_a_later_keyframe(tmp_path):
    path = counter_clip(tmp_path / "a.mp4", duration_s=60, keyframe_every=25, options={"bf": "0"})
    feed = Feed(LiveSource.parse(str(path)), realtime=True, reconnect_s=0, notify=print)
    with closing(feed.arrivals()) as arrivals:
        first = next(arrivals)
        time.sleep(0.7)
        second = next(arrivals)
    assert second.time_s >= first.time_s + 0.7
    assert second.time_s == round(second.time_s) == read_counter(second.image.to_image())


def test_a_lost_stream_is_joined_again_and_time_runs_on(tmp_path):
    content = counter_clip(tmp_path / "a.ts", duration_s=2).read_bytes()
    messages, frames = [], []
    with camera(content, connections=2) as address:
        source = follow(address, 1, notify=messages.append)
        with closing(source):
            frames += itertools.takewhile(lambda frame: frame.time_s < 4, source)
    assert [message.split(": ")[1] for message in messages[:2]] == [
        "the picture is lost; trying again",
        "the picture is back",
    ]
    assert [f.time_s for f in frames] == sorted({f.time_s for f in frames})


def test_a_stream_that_stays_lost_is_given_up_when_asked(tmp_path):
    content = counter_clip(tmp_path / "a.ts", duration_s=2).read_bytes()
    with (
        camera(content, connections=1) as address,
        pytest.raises(InputError, match="no picture for"),
    ):
        list(follow(address, 1, reconnect_s=0.01))


def test_a_stream_can_be_read_to_its_end_without_dropping(tmp_path):
    path = counter_clip(tmp_path / "a.ts")
    with camera(path.read_bytes(), connections=1) as address:
        assert list(follow(address, 5, realtime=False)) == list(follow(path, 5))


def test_a_server_cannot_point_at_a_local_file(tmp_path, monkeypatch):
    counter_clip(tmp_path / "private.ts")
    monkeypatch.chdir(tmp_path)
    script = b"ffconcat version 1.0\nfile private.ts\n"
    with (
        camera(script, connections=1) as address,
        pytest.raises(InputError, match="cannot be opened"),
    ):
        next(follow(address, 1))


def test_sources_are_told_apart_and_named_without_secrets(tmp_path):
    assert LiveSource.parse("/dev/video0") == LiveSource("device", "/dev/video0", "v4l2")
    assert LiveSource.parse("dshow:video=Capture") == LiveSource("device", "video=Capture", "dshow")
    assert LiveSource.parse("C://cases/a.mp4").kind == "file"
    assert str(LiveSource.parse("rtsp://me:p@ss@camera/1?token=x")) == "rtsp://camera/1"
    with pytest.raises(UsageError, match="rtsp"):
        follow("file:///a.mp4", 1)
    with pytest.raises(InputError, match=NO_SUCH_FILE):
        next(follow(tmp_path / "gone.mp4", 1, realtime=True))
