"""Frames are upright and have the right colours, however the file stores them."""

import av
import numpy as np
import pytest
from PIL import Image

from tests.footage import (
    counter,
    counter_clip,
    read_counter,
    scenes,
    through_scope,
    write_still,
    write_video,
)
from trocar.errors import InputError
from trocar.video import FRAME_SIZE, Recording, is_still, read_still

COLOURS = np.array([[(255, 0, 0), (60, 180, 90)], [(45, 45, 45), (240, 240, 240)]], np.uint8)


def quarters(size=(96, 64)):
    pixels = np.asarray(Image.fromarray(COLOURS).resize(size, Image.NEAREST))
    return lambda time_s: pixels


def colours_of(frame):
    assert frame.pixels().shape == (FRAME_SIZE, FRAME_SIZE, 3)
    return frame.pixels()[56::112, 56::112].astype(int)


def tagged(**tags):
    def prepare(stream):
        for name, value in tags.items():
            setattr(stream.codec_context, name, value)

    return prepare


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_rotation_tag_is_applied_to_picture_and_area(tmp_path, degrees):
    upright = through_scope(quarters(), box=(140, 10, 300, 150))
    path = write_video(
        tmp_path / "turned.mp4",
        lambda time_s: np.rot90(upright(time_s), -degrees // 90),
        duration_s=0.2,
        prepare=lambda stream: stream.set_display_rotation(degrees),
    )
    recording = Recording(path)
    assert (recording.width, recording.height) == (320, 180)
    assert recording.picture_area.in_pixels(320, 180) == pytest.approx((140, 10, 300, 150), abs=3)
    assert np.abs(colours_of(recording.frame_at(0.1)) - COLOURS).max() <= 5
    ((_, whole),) = recording.pictures(0, 0.01)
    assert np.abs(whole.to_ndarray(format="rgb24") - upright(0).astype(int)).mean() < 3


@pytest.mark.parametrize(
    ("size", "settings"),
    [
        ((96, 64), {}),
        ((96, 64), {"pix_fmt": "yuv420p10le"}),
        ((96, 64), {"pix_fmt": "yuv420p10le", "codec": "libx265"}),
        ((96, 64), {"pix_fmt": "yuv422p"}),
        ((97, 65), {"pix_fmt": "yuv444p"}),
        ((96, 64), {"prepare": tagged(color_range=1)}),
        ((96, 64), {"prepare": tagged(color_range=2)}),
        ((96, 64), {"prepare": tagged(color_range=2), "pix_fmt": "yuv420p10le"}),
        ((96, 64), {"prepare": tagged(colorspace=1)}),
        ((96, 64), {"prepare": tagged(colorspace=3, color_trc=3, color_primaries=3)}),
        ((96, 64), {"codec": "libx264rgb", "pix_fmt": "rgb24"}),
        ((1280, 720), {"prepare": tagged(colorspace=5)}),
        ((3840, 2160), {"prepare": tagged(colorspace=1), "options": {"preset": "ultrafast"}}),
    ],
)
def test_colours_survive_depth_range_and_matrix(tmp_path, size, settings):
    recording = Recording(
        write_video(tmp_path / "a.mkv", quarters(size), duration_s=0.12, **settings)
    )
    assert np.abs(colours_of(recording.frame_at(0)) - COLOURS).max() <= 5
    assert (recording.width, recording.height, recording.duration_s) == (*size, 0.12)


def test_untagged_hd_is_read_as_players_read_it(tmp_path):
    untag = {"x264-params": "colormatrix=undef"}
    path = write_video(
        tmp_path / "a.ts",
        quarters((1280, 720)),
        duration_s=0.12,
        options=untag,
        prepare=tagged(colorspace=1),
    )
    with av.open(path) as container:
        assert next(container.decode(video=0)).colorspace == 2
    assert np.abs(colours_of(Recording(path).frame_at(0)) - COLOURS).max() <= 5


def test_non_square_pixels_give_the_displayed_size(tmp_path):
    path = counter_clip(tmp_path / "a.mp4", duration_s=0.2, options={"x264-params": "sar=4/3"})
    assert (Recording(path).width, Recording(path).height) == (128, 80)


@pytest.mark.parametrize(("name", "size"), [("576i.mpg", (720, 576)), ("1080i.mts", (1440, 1080))])
def test_interlaced_pictures_show_one_moment(tmp_path, name, size):
    def paint(time_s, size=size):  # a fast wipe
        is_light = np.arange(size[0]) / size[0] < 2 * time_s
        return np.full((size[1], size[0], 3), np.where(is_light, 220, 70)[:, None], np.uint8)

    def woven(time_s):
        pixels = paint(time_s)
        pixels[1::2] = paint(time_s - 0.02)[1::2]  # bottom field first
        return pixels

    options = {"flags": "+ildct+ilme"}
    recording = Recording(write_video(tmp_path / name, woven, duration_s=0.4, options=options))
    frame = recording.frame_at(0.24)
    assert np.abs(frame.pixels() - paint(0.24, (224, 224)).astype(int)).mean() < 2
    assert (recording.duration_s, recording.frame_rate, recording.damage) == (0.4, 25, [])
    whole = dict(recording.pictures())
    assert list(whole) == [number / 25 for number in range(10)]
    lines = whole[0.24].to_ndarray(format="gray").astype(int)
    assert np.abs(np.diff(lines, axis=0)).mean() < 1  # 6 as recorded


def test_a_size_change_mid_stream(tmp_path):
    first = counter_clip(tmp_path / "1.ts", duration_s=2, start_s=1)
    paint = counter((192, 160))
    second = write_video(tmp_path / "2.ts", lambda t: paint(t + 2), duration_s=2, start_s=3)
    (tmp_path / "both.ts").write_bytes(first.read_bytes() + second.read_bytes())
    recording = Recording(tmp_path / "both.ts", threads=1)
    assert [(f.time_s, read_counter(f)) for f in recording.sample(1)] == [(t, t) for t in range(4)]
    assert recording.duration_s == 4
    widths = {time_s: image.width for time_s, image in recording.pictures()}
    assert (widths[1], widths[3]) == (96, 192)


@pytest.mark.parametrize("name", ["a.png", "a.JPG", "a.bmp", "a.tiff", "a.webp"])
def test_a_still_gives_the_frame_that_its_recording_gives(tmp_path, name):
    paint = through_scope(scenes([3]), clock=True)
    frame = Recording(write_video(tmp_path / "a.mp4", paint, duration_s=2, fps=5)).frame_at(1)
    assert is_still(tmp_path / name)
    still = read_still(write_still(tmp_path / name, paint(1)))
    assert np.abs(still.pixels().astype(int) - frame.pixels()).mean() < 8


def test_stills_are_turned_upright_and_brought_to_eight_bits(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(quarters()(0))).save(tmp_path / "phone.jpg", exif=exif, quality=95)
    assert np.abs(colours_of(read_still(tmp_path / "phone.jpg")) - COLOURS).max() <= 5
    write_still(tmp_path / "deep.png", np.full((40, 40), 100 * 256, np.uint16))
    assert np.abs(colours_of(read_still(tmp_path / "deep.png")) - 100).max() <= 1


def test_unreadable_stills_name_the_cause(tmp_path):
    whole = write_still(tmp_path / "whole.png", scenes([0])(0)).read_bytes()
    (tmp_path / "half.png").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "text.png").write_text("not a picture")
    Image.new("1", (9000, 9000)).save(tmp_path / "huge.png")
    causes = {"half": "truncated", "text": "not a picture", "huge": "limit", "gone": "No such file"}
    for stem, cause in causes.items():
        with pytest.raises(InputError, match=f"{stem}.png.*{cause}"):
            read_still(tmp_path / f"{stem}.png")
