import errno
import sys
from contextlib import closing
from itertools import islice

import av
import pytest

from tests.footage import counter_clip, read_counter
from trocar.errors import InputError, UsageError
from trocar.video import follow, live_feed, live_source
from trocar.video.live_source import LiveSource

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="Video4Linux")


class MacCamera:
    """A file that behaves as AVFoundation does: EAGAIN between pictures, and for ever after."""

    size = duration = None

    def __init__(self, file):
        self._container = av.open(file)
        self._packets = (packet for packet in self._container.demux() if packet.size)
        self.streams, self.format = self._container.streams, self._container.format

    def __enter__(self):
        return self

    def __exit__(self, *raised):
        self._packets.close()
        self._container.close()

    def demux(self, stream):
        yield from islice(self._packets, 1)
        av.error.err_check(-errno.EAGAIN)


@pytest.fixture
def plug_in(tmp_path, monkeypatch):
    """Plugs in a camera that opens at one rate only."""
    file = counter_clip(tmp_path / "a.ts", fps=10, duration_s=3, options={"bf": "0"})

    def plug(rate):
        def open_input(name, *, format, container_options, timeout):
            assert (format, name) == ("avfoundation", "0")
            if container_options.get("framerate", "30000/1001") != rate:
                av.error.err_check(-errno.EIO)
            return MacCamera(file)

        monkeypatch.setattr(av, "formats_available", {"avfoundation"})
        monkeypatch.setattr(live_source, "open_input", open_input)

    return plug


@pytest.mark.parametrize(("source", "rate"), [("0", "30"), ("0", "50"), ("0?framerate=7", "7")])
def test_a_mac_camera_opens_at_its_own_rate_and_is_waited_for(plug_in, source, rate):
    plug_in(rate)
    with closing(follow(f"avfoundation:{source}", 1, realtime=False)) as frames:
        assert [read_counter(frame) for frame in islice(frames, 3)] == [0, 1, 2]


def test_a_camera_of_an_unusual_rate_is_told_how_to_give_it(plug_in):
    plug_in("7")
    with pytest.raises(InputError, match=r"\?framerate="):
        next(follow("avfoundation:0", 1))


def test_a_camera_that_never_has_another_picture_is_lost(plug_in, monkeypatch):
    plug_in("30")
    monkeypatch.setattr(live_feed, "SILENCE_S", 0.3)
    with pytest.raises(InputError, match="no picture for"):
        list(follow("avfoundation:0", 1, reconnect_s=0.01))


def test_settings_follow_the_name_of_a_device():
    assert LiveSource.parse("/dev/video0?framerate=30000/1001&video_size=720x576") == LiveSource(
        "device", "/dev/video0", "v4l2", {"framerate": "30000/1001", "video_size": "720x576"}
    )
    name = r"video=@device_pnp_\\?\usb#vid_046d&pid_0825\global"
    assert LiveSource.parse(f"dshow:{name}").address == name
    assert LiveSource.parse(f"dshow:{name}?framerate=25").address == name
    with pytest.raises(UsageError, match="no setting 'fps'; use framerate"):
        LiveSource.parse("/dev/video0?fps=25")


@linux_only
def test_video4linux_is_asked_about_the_device(tmp_path):
    device = tmp_path / "video0"
    with pytest.raises(InputError, match="cannot be opened: No such file"):
        next(follow(f"v4l2:{device}", 1))
    device.touch()
    with pytest.raises(InputError, match="cannot be opened: Inappropriate ioctl"):
        next(follow(f"v4l2:{device}", 1))


@linux_only
def test_another_systems_devices_are_refused():
    with pytest.raises(UsageError, match="do not exist on this system"):
        next(follow("dshow:video=Capture", 1))
