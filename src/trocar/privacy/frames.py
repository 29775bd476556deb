"""Masks for a stored frame, which shows the picture area squeezed to a square."""

import io
import math
from collections.abc import Iterable

import numpy as np
from PIL import Image

from trocar.privacy.boxes import Edges
from trocar.privacy.text.finding import in_frame
from trocar.privacy.view import Mask, View
from trocar.video import PictureArea

_BLUR = 1  # pixels by which shrinking and JPEG spread a letter


def masked_frame(
    jpeg: bytes,
    *,
    view: View,
    covered: Iterable[Edges],
    aspect: float,
    beside: Iterable[bytes] = (),
) -> bytes:
    """Black around the view, in the `covered` rectangles, and over any text read in it now.

    The text of the frames `beside` it counts too, since a caption that fades leaves a trace.
    """
    image, saved = Image.open(io.BytesIO(jpeg)), io.BytesIO()
    hidden = [*covered, *in_frame(jpeg, aspect=aspect)]
    for other in beside:
        hidden += in_frame(other, aspect=aspect, is_glance=True)
    shown = view.mask(*image.size) & ~mask_of(hidden, *image.size, margin=_BLUR)
    Image.fromarray(np.asarray(image) * shown[..., None]).save(saved, "JPEG", quality=85)
    return saved.getvalue()


def within_area(edges: Edges, area: PictureArea) -> Edges:
    """A box's edges as fractions of the picture area. They may lie outside it."""
    width, height = area.right - area.left, area.bottom - area.top
    left, right = ((edge - area.left) / width for edge in edges[::2])
    top, bottom = ((edge - area.top) / height for edge in edges[1::2])
    return left, top, right, bottom


def mask_of(rectangles: Iterable[Edges], width: int, height: int, *, margin: int = 0) -> Mask:
    """True at each pixel that a rectangle touches."""

    def reach(start: float, end: float, length: int) -> slice:
        first, stop = math.floor(start * length) - margin, math.ceil(end * length) + margin
        return slice(max(first, 0), max(stop, 0))

    mask = np.zeros((height, width), bool)
    for left, top, right, bottom in rectangles:
        mask[reach(top, bottom, height), reach(left, right, width)] = True
    return mask
