"""Drawn operations, with trips out of the body and a recorder's lettering."""

from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tests.footage import through_scope, write_video
from trocar.privacy.cues import ColourMeter
from trocar.privacy.view import WHOLE
from trocar.video import Frame

SIZE, BOX = (320, 180), (60, -10, 260, 190)
NAME = "DOE, Jane"


@lru_cache
def _surface(dark, light):
    def blotches(cells):
        noise = np.random.default_rng(cells).integers(0, 256, (cells, cells), np.uint8)
        return np.asarray(Image.fromarray(noise).resize((256, 256), Image.BICUBIC)) / 255

    mix = (0.4 * blotches(6) + 0.6 * blotches(64))[..., None]
    return (np.array(dark) * (1 - mix) + np.array(light) * mix).astype(np.uint8)


def surface(dark, light):
    """A painter of drifting mottle between two colours."""

    def paint(time_s):
        top, left = (round(28 + 28 * np.sin(speed * time_s)) for speed in (0.5, 0.7))
        return _surface(dark, light)[top : top + 200, left : left + 200]

    return paint


tissue = surface((100, 25, 30), (240, 130, 125))
room = surface((20, 50, 80), (140, 190, 220))
skin = surface((150, 105, 75), (240, 190, 150))
bag = surface((90, 90, 88), (235, 232, 228))  # a false alarm
blanket = surface((90, 20, 75), (250, 110, 200))  # a miss


def operation(trips=(), *, name=None, name_at=(6, 4), inside=tissue, outside=room):
    """A painter of a round view on black. `trips` are (start_s, end_s), perhaps with a painter."""

    def view(time_s):
        for start_s, end_s, *painter in trips:
            if start_s <= time_s + 1e-6 < end_s:
                return (painter or [outside])[0](time_s)
        return inside(time_s)

    framed = through_scope(view, size=SIZE, box=BOX)

    def paint(time_s):
        screen = Image.fromarray(framed(time_s))
        if name:
            ImageDraw.Draw(screen).text(name_at, name, "white", ImageFont.load_default(13))
        return np.asarray(screen)

    return paint


def operation_clip(path, trips=(), *, duration_s=12, fps=10, name=None, **settings):
    """`settings` go to `write_video`."""
    paint = operation(trips, name=name)
    return write_video(path, paint, duration_s=duration_s, fps=fps, **settings)


def cues_of(*pictures):
    squares = [
        np.pad(p, [(12, 12), (12, 12), (0, 0)], "reflect").astype(np.uint8) for p in pictures
    ]
    return ColourMeter(WHOLE).of_jpegs([Frame.from_pixels(0, square).jpeg for square in squares])
