import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

from tests.theatre import tissue
from trocar.privacy.view import find_view
from trocar.video import Frame

SIDE = 224


def shape(draw):
    image = Image.new("L", (SIDE, SIDE))
    draw(ImageDraw.Draw(image))
    return np.asarray(image) > 0


def frames(view, *, over=None, light=1.0, black=0):
    for time_s in range(6):
        pixels = np.asarray(Image.fromarray(tissue(time_s)).resize((SIDE, SIDE))) * light
        pixels = np.where(view[..., None], pixels, black).astype(np.uint8)
        if over is not None:
            pixels[over] = 255
        yield Frame.from_pixels(time_s, pixels).jpeg


def found(view, **settings):
    return find_view(list(frames(view, **settings))).mask(SIDE, SIDE)


@settings(max_examples=20)
@given(
    shift=st.tuples(st.integers(-10, 10), st.integers(-10, 10)),
    half=st.tuples(st.integers(100, 120), st.integers(100, 150)),
    black=st.sampled_from([0, 16]),
)
def test_a_round_view_is_kept_and_its_corners_are_not(shift, half, black):
    middle = np.array(shift) + SIDE // 2
    view = shape(lambda pen: pen.ellipse([*(middle - half), *(middle + half)], fill=255))
    mask = found(view, black=black)
    assert (mask & ~view).sum() < 20
    assert (mask & view).sum() > 0.94 * view.sum()


ROUND = shape(lambda pen: pen.ellipse((0, 0, SIDE, SIDE), fill=255))
CORNERS = [(50, 0), (174, 0), (224, 50), (224, 174), (174, 224), (50, 224), (0, 174), (0, 50)]
OCTAGON = shape(lambda pen: pen.polygon(CORNERS, fill=255))
BESIDE_A_PANEL = shape(lambda pen: pen.rectangle((50, 0, SIDE, SIDE), fill=255))
LETTERING = {
    "small": lambda pen: pen.text((1, 1), "DOE, Jane", 255, ImageFont.load_default(9)),
    "bold, into the view": lambda pen: pen.text(
        (1, 1), "DOE, Jane", 255, ImageFont.load_default(16), stroke_width=1
    ),
    "on a box": lambda pen: pen.rectangle((0, 4, 70, 20), fill=255),
    "in lines": lambda pen: pen.text(
        (1, 1), "DOE Jane\n1961-02-03\nID 12345\nDr Roe", 255, ImageFont.load_default(8), spacing=0
    ),
}


@pytest.mark.parametrize("lettering", LETTERING)
@pytest.mark.parametrize(
    "view", [ROUND, OCTAGON, BESIDE_A_PANEL], ids=["round", "octagon", "panel"]
)
def test_lettering_that_touches_the_view_does_not_widen_it(view, lettering):
    letters = shape(LETTERING[lettering])
    mask = found(view, over=letters)
    assert not (mask & letters & ~view).any()
    assert (mask & view).sum() > 0.94 * view.sum()


def test_a_full_picture_that_fades_into_dark_corners_is_whole():
    y, x = np.mgrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j]
    fading = (1 - np.hypot(x, y) / 1.2).clip(0, 1)[..., None] ** 1.5
    assert found(np.ones((SIDE, SIDE), bool), light=fading).all()


def test_a_black_recording_is_whole():
    assert found(np.zeros((SIDE, SIDE), bool)).all()


def test_grey_corners_inside_black_bars_are_masked():
    bars = shape(lambda pen: pen.rectangle((0, 0, SIDE, SIDE), outline=255, width=4))
    view = shape(lambda pen: pen.ellipse((10, 10, SIDE - 10, SIDE - 10), fill=255))
    mask = found(view, black=np.where(bars, 0, 16)[..., None])
    assert (mask & ~view).sum() < 20
    assert (mask & view).sum() > 0.9 * view.sum()
