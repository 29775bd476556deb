"""A script, seen through a scope."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from trocar.demo.anatomy import Anatomy
from trocar.demo.instruments import OPENINGS, Sprite, Tool, sprite
from trocar.demo.scripts import Phase, Script
from trocar.demo.tissue import WORLD_PX, Point
from trocar.timeline import Span, Timeline

FRAME_RATE = 10
_SCREEN_PX = (640, 480)
_VIEW_PX = 464
_SWAY_PX = 14
_MARK = "DRAWN, NOT A PATIENT"
_MARK_RADIUS_PX = 214
_CAMERA_MOVE_S = 1.2
_TOOL_CHANGE_S = 0.5
_TISSUE_EVERY_FRAMES = 5

_Camera = tuple[float, float, float]  # the middle of the view, and its width


@dataclass(frozen=True, slots=True)
class _Hand:
    tool: Tool
    at: Point
    towards_deg: float
    reach: float = 2.5  # how far it moves about


@dataclass(frozen=True, slots=True)
class _Shot:
    camera: _Camera
    hands: tuple[_Hand, ...]


# No instrument is level, or its shaft would pass for the side of an inset.
_HOLDING = _Hand(Tool.GRASPER, (46, 50), 154, reach=0.6)
_SHOTS = {
    Phase.PREPARATION: _Shot((50, 50, 88), (_Hand(Tool.GRASPER, (48, 36), 200, reach=6),)),
    Phase.CALOT: _Shot((50, 55, 54), (_HOLDING, _Hand(Tool.DISSECTOR, (51, 62), -26))),
    Phase.CLIPPING: _Shot((50, 59, 42), (_HOLDING, _Hand(Tool.CLIPPER, (50, 62), 24, reach=1.6))),
    Phase.DISSECTION: _Shot(
        (56, 41, 58),
        (_Hand(Tool.GRASPER, (55, 28), 154, reach=1), _Hand(Tool.HOOK, (55, 47), -28, reach=4)),
    ),
    Phase.PACKAGING: _Shot(
        (57, 39, 70), (_Hand(Tool.BAG, (62, 32), -28), _Hand(Tool.GRASPER, (48, 34), 200))
    ),
    Phase.CLEANING: _Shot((48, 54, 60), (_Hand(Tool.IRRIGATOR, (53, 56), -40, reach=6),)),
    Phase.RETRACTION: _Shot((40, 29, 52), (_Hand(Tool.BAG, (42, 24), 62, reach=4),)),
}


def tools_of(script: Script) -> Timeline:
    return Timeline(replace(span, label=hand.tool.value) for span, hand in _uses(script)).joined()


def film(script: Script) -> Iterator[NDArray[np.uint8]]:
    """The operation's pictures, FRAME_RATE a second."""
    anatomy, uses = Anatomy(script.seed, bleeds=script.bleeds), _uses(script)
    screen = Image.new("RGB", _SCREEN_PX)
    corner = ((screen.width - _VIEW_PX) // 2, (screen.height - _VIEW_PX) // 2)
    for number in range(round(script.duration_s * FRAME_RATE)):
        time_s = number / FRAME_RATE
        # Scaling is the dearest step, so the hand's sway only slides over a larger picture.
        camera, is_due = _camera(script, time_s), number % _TISSUE_EVERY_FRAMES == 0
        if is_due:
            done = {phase: script.done(phase, time_s) for phase in Phase}
            world = anatomy.picture(done) if time_s < script.phases.end_s else _drapes()
        if is_due or camera != _camera(script, time_s - 1 / FRAME_RATE):
            scaled = _seen(world, camera)
        left = round(_SWAY_PX * (1 + math.sin(0.47 * time_s + script.seed)))
        top = round(_SWAY_PX * (1 + math.sin(0.31 * time_s + 2 * script.seed)))
        view = scaled.crop((left, top, left + _VIEW_PX, top + _VIEW_PX))
        for span, hand in uses:
            if span.start_s <= time_s < span.end_s:
                across, down = _tip(hand, span, time_s=time_s, seed=script.seed, camera=camera)
                _tool(hand, time_s).lay_on(
                    view, tip=(across * scaled.width - left, down * scaled.height - top)
                )
        view.paste(_eyepiece(), mask=_eyepiece())
        screen.paste(view, corner)
        yield np.asarray(screen)


def _uses(script: Script) -> list[tuple[Span, _Hand]]:
    uses = []
    for span in script.phases:
        for hand in _SHOTS[Phase(span.label)].hands:
            if hand.tool == Tool.CLIPPER:
                change_s = round(span.start_s + 0.7 * span.duration_s, 1)
                uses.append((replace(span, end_s=change_s), hand))
                uses.append((replace(span, start_s=change_s), replace(hand, tool=Tool.SCISSORS)))
            else:
                uses.append((span, hand))
    return uses


def _camera(script: Script, time_s: float) -> _Camera:
    x, y, width = _SHOTS[Phase.PREPARATION].camera
    for span in script.phases:
        arrived = _eased((time_s - span.start_s) / _CAMERA_MOVE_S + 0.5)
        to_x, to_y, to_width = _SHOTS[Phase(span.label)].camera
        x, y = x + arrived * (to_x - x), y + arrived * (to_y - y)
        width += arrived * (to_width - width)
    return x, y, width


def _seen(world: Image.Image, camera: _Camera) -> Image.Image:
    x, y, width = (hundredths * WORLD_PX / 100 for hundredths in camera)
    box = (x - width / 2, y - width / 2, x + width / 2, y + width / 2)
    side_px = _VIEW_PX + 2 * _SWAY_PX
    return world.resize((side_px, side_px), Image.Resampling.BILINEAR, box)


def _tip(hand: _Hand, span: Span, *, time_s: float, seed: int, camera: _Camera) -> Point:
    """Where an instrument's tip is, in shares of what the camera sees."""
    beat = time_s + 3.1 * seed + hand.towards_deg
    x, y, width = camera
    across = (hand.at[0] + hand.reach * math.sin(1.3 * beat) - x) / width + 0.5
    down = (hand.at[1] + hand.reach * math.sin(0.8 * beat) * 0.8 - y) / width + 0.5
    withdrawn = 0.6 - 0.6 * _eased(min(time_s - span.start_s, span.end_s - time_s) / _TOOL_CHANGE_S)
    angle = math.radians(hand.towards_deg)
    return across + withdrawn * math.cos(angle), down - withdrawn * math.sin(angle)


def _tool(hand: _Hand, time_s: float) -> Sprite:
    gape = 0 if hand.reach <= 1 else 0.5 + 0.5 * math.sin(3 * time_s)
    return sprite(hand.tool, towards_deg=hand.towards_deg, opening=round((OPENINGS - 1) * gape))


def _eased(share: float) -> float:
    share = min(max(share, 0), 1)
    return share * share * (3 - 2 * share)


@cache
def _eyepiece() -> Image.Image:
    """The round edge, the light's falling off, and the mark, where no crop or mask removes it."""
    middle = (_VIEW_PX - 1) / 2
    radii = np.hypot(*(np.indices((_VIEW_PX, _VIEW_PX)) - middle)) / middle
    darkness = np.maximum(0.42 * radii**3, (radii - 0.99) / 0.01).clip(0, 1)
    eyepiece = Image.new("RGBA", (_VIEW_PX, _VIEW_PX))
    eyepiece.putalpha(Image.fromarray((255 * darkness).astype(np.uint8)))
    eyepiece.alpha_composite(_mark())
    return eyepiece


def _mark() -> Image.Image:
    """It follows the round edge, since a level line of letters passes for the side of an inset."""
    font, middle = ImageFont.load_default(15), _VIEW_PX / 2
    mark, half_px = Image.new("RGBA", (_VIEW_PX, _VIEW_PX)), font.getlength(_MARK) / 2
    for count, letter in enumerate(_MARK):
        along_px = font.getlength(_MARK[:count]) + font.getlength(letter) / 2 - half_px
        lone = Image.new("RGBA", mark.size)
        place = (middle, middle + _MARK_RADIUS_PX)
        ImageDraw.Draw(lone).text(
            place, letter, "white", font, "mm", stroke_width=1, stroke_fill=(30, 8, 8)
        )
        turn_deg = math.degrees(1.1 * along_px / _MARK_RADIUS_PX)
        mark.alpha_composite(lone.rotate(turn_deg, Image.Resampling.BICUBIC))
    return mark


@cache
def _drapes() -> Image.Image:
    """What the scope sees when it is laid down: folded blue cloth under a bright lamp."""
    down, across = np.indices((WORLD_PX, WORLD_PX)) / WORLD_PX
    folds = np.sin(30 * across + 22 * down + 3 * np.sin(9 * down)) + np.sin(11 * across - 17 * down)
    cloth = (0.85 + 0.12 * folds)[..., None] * (84, 158, 196)
    drapes = Image.fromarray(cloth.astype(np.uint8))
    ImageDraw.Draw(drapes).polygon([(0, 0), (620, 0), (380, 170), (0, 250)], fill=(222, 230, 234))
    return drapes.filter(ImageFilter.GaussianBlur(5))
