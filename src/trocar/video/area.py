"""Finding the picture inside a recorder's black surround."""

from dataclasses import dataclass

import numpy as np

from trocar.video.frame import Pixels

SURVEY_SIZE = 224


@dataclass(frozen=True, slots=True)
class PictureArea:
    """A rectangle, in fractions of the upright picture's width and height."""

    left: float = 0.0
    top: float = 0.0
    right: float = 1.0
    bottom: float = 1.0

    def in_pixels(self, width: int, height: int) -> tuple[int, int, int, int]:
        """Left, top, right and bottom in a picture of this size."""
        left, top = round(self.left * width), round(self.top * height)
        return left, top, round(self.right * width), round(self.bottom * height)

    def turned(self, quarter_turns: int) -> "PictureArea":
        """Where the area lies once the picture is turned anticlockwise."""
        area = self
        for _ in range(quarter_turns % 4):
            area = PictureArea(area.top, 1 - area.right, area.bottom, 1 - area.left)
        return area


class AreaSurvey:
    """Gathers evidence from whole, upright pictures of `SURVEY_SIZE` square, in constant memory."""

    def __init__(self) -> None:
        self._brightest = np.zeros((SURVEY_SIZE, SURVEY_SIZE), np.uint8)

    def add(self, pixels: Pixels) -> None:
        np.maximum(self._brightest, pixels.max(axis=2), out=self._brightest)

    def area(self) -> PictureArea:
        lit = self._brightest > 24
        columns, rows = (np.flatnonzero(lit.mean(axis=axis) > 0.15) for axis in (0, 1))
        if min(len(columns), len(rows)) < SURVEY_SIZE // 4:
            return PictureArea()
        edges = columns[0], rows[0], columns[-1] + 1, rows[-1] + 1
        return PictureArea(*(int(edge) / SURVEY_SIZE for edge in edges))
