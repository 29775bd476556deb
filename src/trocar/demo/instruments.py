"""Drawn instruments, each a picture that is moved about over the tissue."""

import math
from dataclasses import dataclass
from enum import StrEnum
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from trocar.demo.tissue import Colour

OPENINGS = 4
_LENGTH_PX, _WIDTH_PX = 520, 200
_TIP_PX = 130  # room before the tip, for a bag
_FINER = 2  # drawn larger and reduced, for smooth edges
_STEEL, _BLACK, _IVORY = (176, 178, 186), (44, 42, 48), (232, 226, 208)


class Tool(StrEnum):
    GRASPER = "Grasper"
    DISSECTOR = "Dissector"
    CLIPPER = "Clipper"
    SCISSORS = "Scissors"
    HOOK = "Hook"
    BAG = "Specimen bag"
    IRRIGATOR = "Irrigator"


@dataclass(frozen=True, slots=True)
class Sprite:
    picture: Image.Image
    tip: tuple[float, float]

    def lay_on(self, view: Image.Image, *, tip: tuple[float, float]) -> None:
        corner = (round(tip[0] - self.tip[0]), round(tip[1] - self.tip[1]))
        view.paste(self.picture, corner, self.picture)


@cache
def sprite(tool: Tool, *, towards_deg: float, opening: int) -> Sprite:
    """The shaft leaves the tip in a direction counted anticlockwise from the right."""
    flat = Image.new("RGBA", ((_TIP_PX + _LENGTH_PX) * _FINER, _WIDTH_PX * _FINER))
    _draw(_Pen(flat), tool, gape=opening / (OPENINGS - 1))
    flat = flat.reduce(_FINER)
    shadowed = Image.new("RGBA", flat.size, (20, 0, 0, 0))
    shadowed.putalpha(flat.getchannel("A").filter(ImageFilter.GaussianBlur(7)))
    shadowed.alpha_composite(flat)
    turned = shadowed.rotate(towards_deg, Image.Resampling.BILINEAR, expand=True)
    left, top, *_ = box = turned.getbbox() or (0, 0, 1, 1)
    reach, angle = flat.width / 2 - _TIP_PX, math.radians(towards_deg)
    tip_x = turned.width / 2 - reach * math.cos(angle) - left
    tip_y = turned.height / 2 + reach * math.sin(angle) - top
    return Sprite(turned.crop(box), (tip_x, tip_y))


class _Pen:
    """Draws with the tip at (0, 0) and the shaft along x."""

    def __init__(self, picture: Image.Image) -> None:
        self._draw = ImageDraw.Draw(picture)

    def rod(self, colour: Colour, *joints: tuple[float, float, float], alpha: int = 255) -> None:
        """A round, shining rod through joints of (x, y, radius)."""
        x, y, radius = np.array(joints).T
        heading = np.arctan2(np.gradient(y), np.gradient(x))
        strips = round(3 * radius.max())
        for across in np.linspace(-1, 1, strips, endpoint=False):
            middle = across + 1 / strips
            glint = min(120, 2400 / radius.max()) * math.exp(-(((middle + 0.3) / 0.16) ** 2))
            shade = np.multiply(colour, 0.4 + 0.65 * math.sqrt(1 - middle**2)) + glint
            one, other = (
                np.column_stack([x - side * np.sin(heading), y + side * np.cos(heading)])
                for side in (across * radius, (across + 2 / strips) * radius)
            )
            strip = (
                np.concatenate([one, other[::-1]]) + np.array([_TIP_PX, _WIDTH_PX / 2])
            ) * _FINER
            fill = (*shade.clip(0, 255).astype(int).tolist(), alpha)
            self._draw.polygon(strip.ravel().tolist(), fill=fill)

    def shaft(self, colour: Colour, *, start: float, radius: float) -> None:
        """It widens as it nears the scope."""
        self.rod(colour, (start, 0, radius), (_LENGTH_PX, 0, 2.3 * radius))

    def sack(self, colour: Colour, *, start: float, end: float, radius: float, alpha: int) -> None:
        turns = np.linspace(0.05, np.pi - 0.05, 24)
        x = start + (end - start) * (1 - np.cos(turns)) / 2
        radii = radius * np.sin(turns) * (1 + 0.25 * np.cos(turns))
        self.rod(colour, *zip(x, 0 * x, radii, strict=True), alpha=alpha)


def _draw(pen: _Pen, tool: Tool, *, gape: float) -> None:
    sides = (-1, 1)
    match tool:
        case Tool.GRASPER:
            for side in sides:
                pen.rod(_STEEL, (0, side * (4 + 7 * gape), 4), (52, side * 5, 6))
            pen.rod(_STEEL, (48, 0, 12), (82, 0, 13))
            pen.shaft(_BLACK, start=80, radius=14)
        case Tool.DISSECTOR:
            for side in sides:
                tip = (0, side * (2 + 17 * gape) - 12, 2)
                pen.rod(_STEEL, tip, (22, side * (3 + 10 * gape) - 2, 4), (58, side * 4, 6))
            pen.rod(_STEEL, (54, 0, 11), (84, 0, 12))
            pen.shaft((58, 54, 70), start=82, radius=13)
        case Tool.CLIPPER:
            for side in sides:
                jaw = side * (5 + 9 * gape)
                pen.rod((214, 178, 96), (0, jaw, 4), (34, jaw, 5), (60, side * 9, 8))
            pen.shaft(_STEEL, start=56, radius=21)
        case Tool.SCISSORS:
            for side in sides:
                pen.rod(_STEEL, (-6, side * 22 * gape, 1), (26, side * 11 * gape, 6), (64, 0, 8))
            pen.shaft((104, 62, 40), start=62, radius=13)
        case Tool.HOOK:
            pen.rod(_STEEL, (2, -22, 2.5), (0, -5, 3), (7, 0, 3), (40, 0, 3))
            pen.rod(_IVORY, (32, 0, 6), (50, 0, 10), (92, 0, 12))
            pen.shaft((36, 58, 104), start=90, radius=13)
        case Tool.BAG:
            pen.sack((228, 222, 214), start=-112, end=84, radius=72 + 2 * gape, alpha=205)
            pen.sack((196, 188, 160), start=-92, end=40, radius=44, alpha=240)
            pen.rod((60, 96, 150), (66, 0, 19), (76, 0, 17))
            pen.shaft(_BLACK, start=75, radius=16)
        case Tool.IRRIGATOR:
            pen.rod((236, 226, 226), (-70, 0, 2 + 9 * gape), (0, 0, 4), alpha=110)
            pen.shaft(_STEEL, start=0, radius=12)
            for hole_px in (12, 28, 44):
                pen.sack((20, 16, 18), start=hole_px, end=hole_px + 7, radius=3.5, alpha=255)
