"""The outline of what the scope shows, inside the rectangle of the picture area.

Recorders write names and dates in the black corners around a round or chamfered view. The
outline is an ellipse or straight cuts fitted to the view's edge, so that lettering which touches
the edge does not widen it.
"""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

SURVEYED_FRAMES = 16
_PALEST_BLACK, _NOISE, _EDGE_STEP = 36, 10, 10  # grey levels
_STROKE = 5  # pixels; lettering is thinner than this
_RAYS, _TRIES = 360, 256
_TOLERANCE = 0.007  # of the frame's side: how near the outline a point of the edge lies
_INSET = 0.015  # light bleeds past the true edge in a small JPEG
_FEWEST_ON_ELLIPSE, _FEWEST_ON_CUT = 40, 10  # rays
_MOSTLY = 0.6
_FLAT_SHARE = 0.08  # of the frame at one grey level, which no scene has
_NOTABLE_SHARE = 0.015

_ANGLES = np.linspace(0, 2 * np.pi, _RAYS, endpoint=False)
_DIRECTIONS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1)
_STEPS = np.arange(0, 0.71, 1 / 224)
_TO_FRAME = 0.5 / np.abs(_DIRECTIONS).max(axis=1)
_IN_FRAME = _TO_FRAME[:, None] > _STEPS


@dataclass(frozen=True, eq=False)
class View:
    outline: Floats
    """The corners of a polygon, in fractions of the picture area. It may reach past the area."""

    @property
    def is_whole(self) -> bool:
        return np.array_equal(self.outline, WHOLE.outline)

    def mask(self, width: int, height: int) -> Mask:
        image = Image.new("1", (width, height))
        corners = self.outline * (width, height) - 0.5
        ImageDraw.Draw(image).polygon(corners.ravel().tolist(), fill=1)
        return np.array(image)

    def narrowed(self, other: "View") -> "View":
        """What both show; but this very view if that is much the same, so that it stays steady."""
        mine, theirs = self.mask(64, 64), other.mask(64, 64)
        if (mine & ~theirs).mean() < _NOTABLE_SHARE:
            return self
        if self.is_whole:
            return other
        is_nearer = np.hypot(*(other.outline - 0.5).T) < np.hypot(*(self.outline - 0.5).T)
        return View(np.where(is_nearer[:, None], other.outline, self.outline))


WHOLE = View(np.array([[-1.0, -1], [2, -1], [2, 2], [-1, 2]]))


def find_view(jpegs: Sequence[bytes]) -> View:
    """One outline for some stored frames. In doubt, all of the area."""
    levels, blacks = _levels_along_rays(jpegs)
    return reduce(View.narrowed, (_outline(levels - black) for black in blacks))


def _outline(levels: NDArray[np.int16]) -> View:
    is_black = levels <= _NOISE
    # An edge is a sharp fall into black. A dark scene fades.
    is_edge = ~is_black[:, 2:-3] & is_black[:, 3:-2] & is_black[:, 4:-1] & _IN_FRAME[:, 5:]
    rays, steps = np.nonzero(is_edge & (levels[:, :-5] - levels[:, 4:-1] >= _EDGE_STEP))
    if len(rays) < _FEWEST_ON_CUT:
        return WHOLE
    edge = _Edge(rays, _STEPS[steps + 2], is_black)
    radii = edge.best(_ellipses(edge.picks(4)), fewest=_FEWEST_ON_ELLIPSE)
    if radii is not None:
        radii = edge.refitted(radii)
    else:
        cuts = []
        while (cut := edge.best(_lines(edge.picks(2)), fewest=_FEWEST_ON_CUT)) is not None:
            cuts.append(cut)
            edge = edge.less(cut)
        if not cuts:
            return WHOLE
        radii = np.min(cuts, axis=0)
    radii = np.minimum(radii - _INSET, 1)[::2]
    return View((0.5 + radii[:, None] * _DIRECTIONS[::2]).round(4))


def _levels_along_rays(jpegs: Sequence[bytes]) -> tuple[NDArray[np.int16], list[int]]:
    """How bright the recording usually is, outwards from its middle; and what may be its black."""
    from trocar.video.area import filmed  # here, since it loads the decoder

    count = min(len(jpegs), SURVEYED_FRAMES)
    chosen = (2 * np.arange(count) + 1) * len(jpegs) // (2 * count)
    images = (Image.open(io.BytesIO(jpegs[index])) for index in chosen.tolist())
    frames = [np.asarray(image) for image in images]
    lit = [np.maximum.reduce(np.moveaxis(frame, 2, 0).copy()) for frame in filmed(frames) or frames]
    # The upper quartile looks past dark moments, but also past a title card or a flash.
    levels = np.sort(np.array(lit, np.int16), axis=0)[len(lit) * 3 // 4]
    # The camera's black may be paler than that of the bars which a recorder puts around it.
    deepest = min(int(np.percentile(levels, 1)), _PALEST_BLACK)
    shares = np.bincount(levels.ravel(), minlength=256) / levels.size
    paler = deepest + _NOISE + int(shares[deepest + _NOISE : _PALEST_BLACK + _NOISE + 1].argmax())
    blacks = [deepest, paler] if shares[paler - 1 : paler + 2].sum() > _FLAT_SHARE else [deepest]
    for spread in (np.minimum, np.maximum):  # which takes away what is thinner than a stroke
        for lines in [levels, levels.T] * (_STROKE // 2):
            lines[1:] = spread(lines[1:], lines[:-1])
            lines[:-1] = spread(lines[1:], lines[:-1])
    points = (0.5 + _DIRECTIONS[:, None] * _STEPS[:, None]) * len(levels)
    columns, rows = np.moveaxis(points.astype(int).clip(0, len(levels) - 1), 2, 0)
    return np.asarray(levels[rows, columns]), blacks


@dataclass(frozen=True)
class _Edge:
    """Points at which light falls into black. An outline is a distance along each ray."""

    rays: NDArray[np.intp]
    radii: Floats
    is_black: Mask

    @property
    def points(self) -> Floats:
        return np.asarray(self.radii[:, None] * _DIRECTIONS[self.rays])

    def picks(self, size: int) -> Floats:
        if not len(self.rays):
            return np.zeros((0, size, 2))
        return self.points[np.random.default_rng(0).integers(len(self.rays), size=(_TRIES, size))]

    def on(self, outlines: Floats) -> Mask:
        return np.asarray(np.abs(outlines[..., self.rays] - self.radii) <= _TOLERANCE)

    def best(self, outlines: Floats, *, fewest: int) -> Floats | None:
        """The outline with most points on it, of those that have mostly black just beyond."""
        support = self.on(outlines).sum(axis=1)
        for index in np.argsort(-support, kind="stable")[:16]:
            past = _STEPS - outlines[index, :, None]
            beyond = _IN_FRAME & (past > _TOLERANCE)
            rim, within = beyond & (past < 0.05), _IN_FRAME & (past < -_TOLERANCE) & (past > -0.03)
            if support[index] < fewest or not rim.any():
                continue
            is_dark_beyond = min(self.is_black[part].mean() for part in (rim, beyond)) >= _MOSTLY
            if is_dark_beyond and self.is_black[within].mean() < _MOSTLY:
                return np.asarray(outlines[index])
        return None

    def refitted(self, ellipse: Floats) -> Floats:
        fitted = _ellipses(self.points[self.on(ellipse)][None])
        return np.asarray(fitted[0]) if len(fitted) else ellipse

    def less(self, outline: Floats) -> "_Edge":
        kept = self.radii < outline[self.rays] - _TOLERANCE
        return _Edge(self.rays[kept], self.radii[kept], self.is_black)


def _ellipses(picks: Floats) -> Floats:
    """Through each set of points, the upright ellipse a x² + b y² + c x + d y = 1, if any."""
    terms = np.concatenate([picks**2, picks], axis=2)
    fits = np.linalg.pinv(terms).sum(axis=2)
    a, b = fits[:, 0], fits[:, 1]
    fits = fits[(a > 0) & (a < 9 * b) & (b < 9 * a)]  # no picture is squeezed past three to one
    square, linear = fits[:, :2] @ _DIRECTIONS.T**2, fits[:, 2:] @ _DIRECTIONS.T
    return np.asarray((np.sqrt(linear**2 + 4 * square) - linear) / (2 * square))


def _lines(picks: Floats) -> Floats:
    """Through each pair of points, the line c x + d y = 1."""
    towards = np.linalg.pinv(picks).sum(axis=2) @ _DIRECTIONS.T
    return np.asarray(1 / np.maximum(towards, 1e-3))
