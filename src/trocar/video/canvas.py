"""Fitting pictures of any kind onto one plain canvas, as planes of numbers."""

import math
from dataclasses import dataclass
from typing import Self, cast

import av
import numpy as np
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from numpy.typing import NDArray

from trocar.video.area import Mask, PictureArea
from trocar.video.frame import Pixels

Planes = NDArray[np.uint8]
"""Limited-range 4:2:0 in one array: the rows of luma, then of either chroma."""

BT709, BT601 = 1, 6
_BLACK, _COLOURLESS = 16, 128


@dataclass(frozen=True, slots=True)
class Canvas:
    width: int
    height: int

    @classmethod
    def fitting(cls, width: int, height: int, *, most_pixels: float) -> Self:
        """Of the same shape and no larger, with the even sides that H.264 needs."""
        scale = min((most_pixels / (width * height)) ** 0.5, 1)
        return cls(_even(width * scale), _even(height * scale))

    @property
    def matrix(self) -> int:
        """The one that players assume at this size, should they pass over the tag."""
        return BT709 if min(self.width, self.height) >= 720 else BT601

    def black(self) -> Planes:
        planes = np.full((self.height * 3 // 2, self.width), _COLOURLESS, np.uint8)
        planes[: self.height] = _BLACK
        return planes

    def split(self, planes: Planes) -> list[Planes]:
        chroma = planes[self.height :].reshape(2, self.height // 2, self.width // 2)
        return [planes[: self.height], *chroma]

    def image(self, planes: Planes) -> av.VideoFrame:
        """Made from numbers alone, it bears none of the source's captions or other side data."""
        image = av.VideoFrame.from_numpy_buffer(planes, "yuv420p")
        image.colorspace, image.color_range = self.matrix, ColorRange.MPEG
        return image

    def pixels(self, planes: Planes, *, width: int) -> Pixels:
        height = max(round(width * self.height / self.width), 1)
        small = self.image(planes).reformat(width, height, "rgb24", interpolation="AREA", threads=1)
        return cast(Pixels, small.to_ndarray())


class Placement:
    """One recording's pictures, as large as fits, in the middle of a canvas. For one thread."""

    def __init__(self, canvas: Canvas, *, width: int, height: int, area: PictureArea) -> None:
        scale = min(canvas.width / width, canvas.height / height)
        # Rounding to even sides must not leave a sliver of border.
        self._width, self._height = (
            whole if whole - side * scale <= 4 else _even(side * scale)
            for whole, side in ((canvas.width, width), (canvas.height, height))
        )
        self._canvas, self._scaler, self._glimpser = canvas, VideoReformatter(), VideoReformatter()
        self._left = (canvas.width - self._width) // 4 * 2
        self._top = (canvas.height - self._height) // 4 * 2
        left, top, right, bottom = area.in_pixels(self._width, self._height)
        self._rows = slice(self._top + top, self._top + bottom)
        self._columns = slice(self._left + left, self._left + right)
        self.area_size = right - left, bottom - top
        self._black = canvas.black()
        self._kept: Planes | None = None

    def keep_only(self, view: Mask) -> None:
        """From now on blacken all but `view`, a mask of `area_size`."""
        canvas, kept = self._canvas, np.zeros_like(self._black)
        luma, *chroma = canvas.split(kept)
        luma[self._rows, self._columns] = view * np.uint8(255)
        for plane in chroma:
            plane[:] = luma[::2, ::2] & luma[1::2, ::2] & luma[::2, 1::2] & luma[1::2, 1::2]
        self._kept, self._surround = kept, self._black & ~kept

    def place(self, picture: av.VideoFrame) -> Planes:
        fitted = self._scaler.reformat(
            picture,
            self._width,
            self._height,
            "yuv420p",
            dst_colorspace=self._matrix_for(picture),
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        fills = (self._width, self._height) == (self._canvas.width, self._canvas.height)
        planes = np.empty_like(self._black) if fills else self._black.copy()
        targets = self._canvas.split(planes)
        for plane, target, step in zip(fitted.planes, targets, (1, 2, 2), strict=True):
            top, left = self._top // step, self._left // step
            target[top : top + plane.height, left : left + plane.width] = _numbers(plane)
        if self._kept is not None:
            planes &= self._kept
            planes |= self._surround
        return planes

    def blacken(self, planes: Planes, edges: tuple[float, float, float, float]) -> None:
        """Blacken each pixel that a rectangle touches. Its edges are fractions of the picture."""
        left, top, right, bottom = edges
        across, down = self._width // 2, self._height // 2  # in samples of colour
        left, right = (self._left // 2 + n for n in (int(left * across), math.ceil(right * across)))
        top, bottom = (self._top // 2 + n for n in (int(top * down), math.ceil(bottom * down)))
        luma, *chroma = self._canvas.split(planes)
        luma[2 * top : 2 * bottom, 2 * left : 2 * right] = _BLACK
        for plane in chroma:
            plane[top:bottom, left:right] = _COLOURLESS

    def glimpse(self, planes: Planes, size: int) -> Pixels:
        """The picture area squeezed to a small square, each pixel the mean of 16 points."""
        points = (np.arange(4 * size) + 0.5) / (4 * size)
        rows, columns = (
            (within.start + points * (within.stop - within.start)).astype(np.intp)
            for within in (self._rows, self._columns)
        )
        luma, *chroma = self._canvas.split(planes)
        halved = (plane[rows[::2] // 2].take(columns[::2] // 2, axis=1) for plane in chroma)
        sparse = np.concatenate([luma[rows].take(columns, axis=1), *halved], axis=None)
        image = self._canvas.image(sparse.reshape(-1, 4 * size))
        small = self._glimpser.reformat(image, size, size, "rgb24", interpolation="AREA", threads=1)
        return cast(Pixels, small.to_ndarray())

    def _matrix_for(self, picture: av.VideoFrame) -> Colorspace | None:
        if self._canvas.matrix == BT709:
            return Colorspace.ITU709
        # BT.601 goes by two numbers, and converting from one to the other is slow.
        is_601 = picture.colorspace in (Colorspace.ITU601, BT601) and not picture.format.is_rgb
        return None if is_601 else Colorspace.ITU601


def _numbers(plane: VideoPlane) -> Planes:
    padded = np.frombuffer(cast(memoryview, plane), np.uint8, plane.height * plane.line_size)
    return padded.reshape(plane.height, -1)[:, : plane.width]


def _even(length: float) -> int:
    return max(int(length + 1e-6) // 2 * 2, 2)
