import os
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.footage import scenes, through_scope, write_video
from trocar.video import PictureArea, Recording, find_recordings
from trocar.video.area import SURVEY_SIZE, find_area

SQUARE = (SURVEY_SIZE, SURVEY_SIZE)
BOX = (100, 10, 260, 170)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    left=st.integers(70, 100),
    top=st.integers(8, 60),
    width=st.integers(80, 115),
    height=st.integers(100, 155),
    black=st.sampled_from([0, 16]),
    scene=st.integers(0, 9),
)
def test_a_round_view_is_found_anywhere_beside_a_clock(left, top, width, height, black, scene):
    box = (left, top, left + width, top + height)
    paint = through_scope(scenes([scene]), size=SQUARE, box=box, black=black, clock=True)
    assert find_area([paint(0)]).in_pixels(*SQUARE) == pytest.approx(box, abs=1)


@pytest.mark.parametrize("keyframe_every", [5, 1000])
def test_a_black_opening_and_a_title_card_do_not_count(tmp_path, keyframe_every):
    view = through_scope(scenes([0, 1]), clock=True)

    def paint(time_s):
        return view(time_s) if time_s >= 4 else np.full_like(view(0), 200 * (time_s >= 3))

    options = {"x264-params": "scenecut=0"}
    path = write_video(
        tmp_path / "a.mp4",
        paint,
        duration_s=12,
        fps=5,
        keyframe_every=keyframe_every,
        options=options,
    )
    recording = Recording(path)
    assert recording.picture_area.in_pixels(320, 180) == pytest.approx(BOX, abs=3)
    # The view touches the middle of each side in every frame, and the clock is gone.
    for frame in recording.sample(1, start_s=4):
        assert frame.pixels()[[6, -7, 112, 112], [112, 112, 6, -7]].max(axis=1).min() > 40
        assert frame.pixels()[:15, :15].max() < 20


def test_black_bars_are_cut_off():
    pixels = np.zeros((*SQUARE, 3), np.uint8)
    pixels[:, 28:196] = scenes([2], size=(168, 224))(0)
    assert find_area([pixels]) == PictureArea(left=0.125, right=0.875)


@pytest.mark.parametrize("centre", [(112, 112), (60, 150), (224, 112)])
def test_a_scene_that_fades_into_the_dark_is_kept_whole(centre):
    y, x = np.mgrid[:SURVEY_SIZE, :SURVEY_SIZE]
    light = np.exp(-((x - centre[0]) ** 2 + (y - centre[1]) ** 2) / 50**2)
    for scene in range(5):
        pixels = (scenes([scene], size=SQUARE)(0) * light[..., None]).astype(np.uint8)
        assert find_area([pixels]) == PictureArea()


def test_black_and_a_small_spot_of_light_are_kept_whole():
    assert find_area([np.zeros((*SQUARE, 3), np.uint8)]) == PictureArea()
    spot = through_scope(scenes([0]), size=SQUARE, box=(90, 60, 135, 160))
    assert find_area([spot(0)]) == PictureArea()


@pytest.mark.skipif("TROCAR_DATA" not in os.environ, reason="needs the real recordings")
def test_real_recordings():
    clips = find_recordings([Path(os.environ["TROCAR_DATA"], "full-rate")])
    areas = {clip.stem: astuple(Recording(clip).picture_area) for clip in clips}
    assert areas["Suturing_D004_capture1"] == (0, 0, 1, 1)
    assert areas["video26"] == pytest.approx((0.08, 0, 0.88, 1), abs=0.02)
    assert areas["video25"] == pytest.approx((0.13, 0, 0.88, 1), abs=0.02)


@pytest.mark.parametrize("colour", [(48, 48, 48), (16, 24, 80)])
def test_a_recorders_dark_panel_is_no_part_of_the_picture(colour):
    box = left, top, right, bottom = (60, 30, 210, 200)
    picture = np.full((*SQUARE, 3), colour, np.uint8)
    picture[top:bottom, left:right] = np.random.default_rng(0).integers(120, 200, (170, 150, 3))
    picture[10:13, 5:50] = 255  # a line of lettering
    assert find_area([picture]).in_pixels(*SQUARE) == pytest.approx(box, abs=1)
