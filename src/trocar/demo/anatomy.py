"""A drawn patient's liver and gallbladder, at any stage of the operation."""

from collections.abc import Mapping

from PIL import Image

from trocar.demo.scripts import Phase
from trocar.demo.tissue import WORLD_PX, Layer, Look, Sculptor

_WALL = Look(((214, 128, 118), (176, 82, 80)), 30, lumps=3, lump_px=70, vessels=45, gloss=0.6)
_LIVER = Look(((150, 66, 62), (108, 40, 46)), 34)
_BOWEL = Look(((230, 156, 140), (204, 112, 108)), 24, vessels=14)
_FAT = Look(((238, 190, 96), (208, 122, 66)), 16, lumps=9, lump_px=30, vessels=22)
_VEIL = Look(((236, 186, 104), (208, 122, 76)), 12, 7, 26, vessels=5, feather_px=6, shadow=0)
_GALLBLADDER = Look(((222, 188, 160), (160, 164, 128)), 32, vessels=16)
_DUCT = Look(((226, 200, 164), (206, 164, 138)), 7)
_ARTERY = Look(((200, 74, 70), (176, 52, 58)), 4)
_BED = Look(((186, 104, 78), (92, 36, 28)), 8, 3, 18, vessels=6, feather_px=8, shadow=0.2)
_BLOOD = Look(((140, 12, 20), (96, 6, 14)), 8, feather_px=3, shadow=0.1)
_CLIP = Look(((226, 228, 232), (190, 194, 202)), 2, feather_px=0.8, shadow=0.6)

_PEAR = [(47, 58), (43, 51), (43, 40), (44, 27), (55, 19), (67, 25), (66, 39), (56, 49), (53, 58)]


class Anatomy:
    def __init__(self, seed: int, *, bleeds: bool) -> None:
        organ = Sculptor(seed).organ
        self._bleeds = bleeds
        self._background = Image.new("RGB", (WORLD_PX, WORLD_PX), (70, 22, 24))
        for outline, look in (
            ([(-30, -30), (130, -30), (130, 60), (50, 40), (-30, 60)], _WALL),
            ([(58, 30), (78, 19), (112, 28), (112, 66), (76, 72), (54, 62)], _LIVER),
            ([(-12, 36), (14, 17), (44, 12), (68, 18), (72, 44), (56, 72), (-12, 76)], _LIVER),
            ([(58, 72), (72, 60), (94, 58), (116, 72), (108, 92), (66, 92)], _BOWEL),
        ):
            organ(outline, look).lay_on(self._background)
        # These and the clips lie aslant: upright and level edges would frame a false inset.
        duct = [(47, 50), (52, 50), (48.5, 63), (40, 82), (35, 82), (45, 63)]
        artery = [(51, 48), (53, 48), (55.5, 62), (64, 82), (61, 82), (53.5, 62)]
        fat = [(-20, 62), (14, 60), (32, 69), (54, 69), (68, 76), (116, 88), (116, 120), (-20, 120)]
        for layer in (
            organ(duct, _DUCT, variety=0.2),
            organ(artery, _ARTERY, variety=0.2),
            organ(fat, _FAT, variety=0.2),
        ):
            layer.lay_on(self._background)
        self._bed = organ(_PEAR, _BED)
        self._gallbladder = organ(_PEAR, _GALLBLADDER, variety=0.9)
        self._veil = organ(
            [(43, 52), (51, 49), (58, 53), (60, 64), (72, 76), (50, 82), (26, 73), (40, 64)], _VEIL
        )
        self._blood = organ([(39, 55), (48, 48), (55, 53), (64, 55), (59, 66), (42, 65)], _BLOOD)
        self._clips = [_clip(seed, *place) for place in ((45.9, 65.5), (46.9, 62.8), (54.8, 63))]

    def picture(self, done: Mapping[Phase, float]) -> Image.Image:
        """The world, given how much of each phase is done."""
        world = self._background.copy()
        freed = done[Phase.DISSECTION]
        self._bed.lay_on(world, opacity=4 * freed)
        spilt = 2 * freed if self._bleeds else 0.6 * freed + 2 * done[Phase.PACKAGING]
        self._blood.lay_on(world, opacity=min(spilt, 0.95) * (1 - done[Phase.CLEANING]))
        for number, clip in enumerate(self._clips):
            clip.lay_on(world, opacity=done[Phase.CLIPPING] > 0.2 * (number + 1))
        bagged = min(max(5 * done[Phase.PACKAGING] - 1, 0), 1)
        self._gallbladder.lay_on(world, opacity=1 - bagged, shift=(11 * freed, -9 * freed))
        self._veil.lay_on(world, opacity=1.3 * (1 - done[Phase.CALOT]))
        return world


def _clip(seed: int, x: float, y: float) -> Layer:
    ends = [(-2.7, -1.7), (-2.3, -1.55), (2.3, 0.55), (2.7, 0.7)]
    outline = [*ends, *((across, down + 1.1) for across, down in reversed(ends))]
    return Sculptor(seed).organ([(x + dx, y + dy) for dx, dy in outline], _CLIP, variety=0)
