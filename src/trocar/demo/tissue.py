"""Wet, rounded surfaces from outlines, lit from the scope."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter

WORLD_PX = 900

Point = tuple[float, float]  # in hundredths of the world's side
Colour = tuple[int, int, int]
_Field = NDArray[np.float32]

_LIGHT = np.array([-0.25, -0.35, 0.9], np.float32)
_MARGIN_PX = 40


@dataclass(frozen=True, slots=True)
class Look:
    colours: tuple[Colour, Colour]  # mottled together
    roundness_px: float  # how far from its edge a shape still curves
    lumps: float = 0.0
    lump_px: int = 40
    vessels: int = 0
    gloss: float = 1.0
    feather_px: float = 1.2
    shadow: float = 0.7


@dataclass(frozen=True, slots=True)
class Layer:
    picture: Image.Image
    corner: tuple[int, int]

    def lay_on(self, world: Image.Image, *, opacity: float = 1, shift: Point = (0, 0)) -> None:
        if opacity > 0:
            mask = self.picture
            if opacity < 1:
                mask = mask.getchannel("A").point(lambda alpha: int(alpha * opacity))
            left, top = np.rint(np.multiply(shift, WORLD_PX / 100) + self.corner).astype(int)
            world.paste(self.picture, (left, top), mask)


class Sculptor:
    """Gives each patient their own shapes and tints."""

    def __init__(self, seed: int) -> None:
        self._chance = np.random.default_rng(seed)

    def organ(self, outline: Sequence[Point], look: Look, *, variety: float = 1.2) -> Layer:
        corners = np.array(outline) + self._chance.normal(0, variety, (len(outline), 2))
        points = _rounded(corners * WORLD_PX / 100)
        corner = np.maximum(points.min(0) - _MARGIN_PX, 0).astype(int)
        width, height = np.minimum(points.max(0) + _MARGIN_PX, WORLD_PX).astype(int) - corner
        shape = Image.new("L", (width, height))
        ImageDraw.Draw(shape).polygon((points - corner).ravel().tolist(), fill=255)
        body = _blurred(shape, look.feather_px)
        shadow = look.shadow * _blurred(shape, 14)
        alpha = body + (1 - body) * shadow
        colour = self._surface(shape, look) * (body / np.maximum(alpha, 1e-3))[..., None]
        pixels = np.dstack([colour, alpha * 255]).clip(0, 255).astype(np.uint8)
        return Layer(Image.fromarray(pixels), (int(corner[0]), int(corner[1])))

    def _surface(self, shape: Image.Image, look: Look) -> _Field:
        size = shape.size
        dome = np.sqrt(np.maximum(1.4 * _blurred(shape, look.roundness_px) - 0.2, 0.01))
        lobes = np.sqrt(self._noise(size, look.lump_px) ** 2 + 0.04)
        relief = 2.6 * look.roundness_px * _smoothed(dome) + look.lumps * lobes
        relief += 7 * self._noise(size, 110) + 0.35 * self._noise(size, 9)
        down, across = np.gradient(relief)
        facing = (_LIGHT[2] - _LIGHT[0] * across - _LIGHT[1] * down) / np.sqrt(
            1 + across**2 + down**2
        )
        mottle = 0.5 + 0.3 * self._noise(size, 90) + 0.08 * self._noise(size, 14)
        mottle += 0.03 * look.lumps * (0.6 - lobes)
        first, second = (np.array(look.colours) * self._chance.normal(1, 0.03, 3)).astype("f4")
        colour = first + mottle.clip(0, 1)[..., None] * (second - first)
        if look.vessels:
            veins = self._vessels(size, look.vessels)[..., None]
            colour += veins * (np.array([150, 28, 36], np.float32) - colour)
        glint = np.clip((facing - 0.99) / 0.008, 0, 1) ** 2 * (self._noise(size, 50) + 0.2).clip(
            0, 1
        )
        shine = look.gloss * (190 * glint + 22 * np.clip((facing - 0.93) / 0.07, 0, 1) ** 2)
        lit = colour * (0.36 + 0.76 * facing.clip(0, 1))[..., None] + shine[..., None]
        return np.asarray(lit, np.float32)

    def _noise(self, size: tuple[int, int], cell_px: int) -> _Field:
        cells = self._chance.normal(0, 0.7, (size[1] // cell_px + 2, size[0] // cell_px + 2))
        smooth = Image.fromarray(cells.astype(np.float32)).resize(size, Image.Resampling.BICUBIC)
        return np.asarray(smooth)

    def _vessels(self, size: tuple[int, int], count: int) -> _Field:
        drawn = Image.new("L", size)
        pen = ImageDraw.Draw(drawn)
        for _ in range(count):
            start, heading = self._chance.uniform(0, size), self._chance.uniform(0, 2 * np.pi)
            for width_px, steps in ((3, 16), (2, 12), (1, 12)):
                headings = heading + self._chance.normal(0, 0.3, steps).cumsum()
                path = start + 6 * np.column_stack([np.cos(headings), np.sin(headings)]).cumsum(0)
                pen.line([*start, *path.ravel().tolist()], fill=135, width=width_px)
                start, heading = path[steps * 2 // 3], heading + self._chance.choice([-0.8, 0.8])
        return _blurred(drawn, 1.1)


def _rounded(corners: NDArray[np.float64]) -> NDArray[np.float64]:
    """Chaikin's corner cutting."""
    for _ in range(4):
        following = np.roll(corners, -1, axis=0)
        corners = np.stack([3 * corners + following, corners + 3 * following], 1).reshape(-1, 2) / 4
    return corners


def _blurred(shape: Image.Image, radius_px: float) -> _Field:
    levels = np.array(shape.filter(ImageFilter.GaussianBlur(radius_px)), np.float32)
    levels /= 255
    return levels


def _smoothed(field: _Field) -> _Field:
    """Without the terraces that 8-bit blurring leaves, which the light would pick out."""
    image = Image.fromarray(field)
    return np.asarray(image.reduce(4).resize(image.size, Image.Resampling.BICUBIC))
