"""No test machine has a hardware decoder, so software stands in for one, with a chip's faults."""

import time

import av
import numpy as np
import pytest

from tests.footage import scenes, write_video
from trocar.video import Recording, decoding, hardware, opening

RATE_HZ = 10
DEVICE = "cuda"


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("hardware") / "case.mp4"
    painter = scenes(range(4), scene_s=8)
    return write_video(path, painter, duration_s=32, fps=RATE_HZ, keyframe_every=10)


def frames_of(file):
    recording = Recording(file, threads=1)
    return list(recording.sample(RATE_HZ)), recording.damage


@pytest.fixture(scope="module")
def in_software(file):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hardware, "hwdevices_available", list)
        return frames_of(file)


@pytest.fixture
def chip(monkeypatch):
    """Installs a device that passes each picture through `change`. Returns the numbers it gave."""

    def install(change, *, is_faster=True):
        given, clock_s, pictures = set(), [0], decoding.Decoder.pictures

        def timed(decoder, run):
            for picture in pictures(decoder, run):
                clock_s[0] += 1 if bool(decoder._device) == is_faster else 10
                if not decoder._device:
                    yield picture
                elif image := change(picture.number, picture.image):
                    given.add(picture.number)
                    yield picture._replace(image=image.reformat(format="nv12"))  # as chips give

        monkeypatch.setattr(hardware, "hwdevices_available", lambda: [DEVICE])
        monkeypatch.setattr(opening, "HWAccel", lambda *_, **__: None)
        monkeypatch.setattr(decoding.Decoder, "pictures", timed)
        monkeypatch.setattr(time, "perf_counter", lambda: clock_s[0])
        return given

    return install


def sound(number, image):
    return image


def failing(number, image):
    if number == 205:
        raise av.error.ExternalError(-1, "the device was lost")
    return image


def dropping(number, image):
    return None if number == 205 else image


def brighter(number, image):
    planes = np.minimum(image.to_ndarray(), 254) + 1
    return av.VideoFrame.from_ndarray(planes, image.format.name)


@pytest.mark.parametrize("change", [sound, failing, dropping])
def test_a_chip_does_the_work_and_software_what_it_fails_at(file, in_software, chip, change):
    given = chip(change)
    assert frames_of(file) == in_software
    assert len(given) > 280
    assert (205 in given) == (change is sound)


@pytest.mark.parametrize(("change", "is_faster"), [(brighter, True), (sound, False)])
def test_a_chip_that_differs_or_is_slower_gets_only_a_trial(
    file, in_software, chip, change, is_faster
):
    given = chip(change, is_faster=is_faster)
    assert frames_of(file) == in_software
    assert 0 < len(given) <= 10


def test_this_computer_gives_the_same_frames_whatever_devices_it_has(
    file, in_software, monkeypatch, capfd
):
    monkeypatch.setattr(hardware, "hwdevices_available", lambda: list(hardware._DEVICES))
    assert frames_of(file) == in_software
    assert capfd.readouterr().err == ""
