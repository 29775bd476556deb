"""A reading: how a file's stored pictures and timestamps become what a player shows.

A case keeps one for each of its files. Its frames, picture area, boxes and times all hold for that
reading, so its files are always opened with it, and work moves to another only by `carried`.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

Edges = tuple[float, float, float, float]
"""Left, top, right and bottom, in fractions of a picture."""
Size = tuple[int, int]
Stereo = Literal["", "side by side", "top and bottom", "rows", "columns"]

WHOLE: Edges = (0.0, 0.0, 1.0, 1.0)
SHAPE_TOLERANCE = 0.03
# An eye may be squeezed to half its width or height. No camera's picture is outside these shapes.
_NARROWEST_EYE, _WIDEST_EYE = 0.99, 1.98
_EYES: dict[str, list[Edges]] = {
    "side by side": [(0, 0, 0.5, 1), (0.5, 0, 1, 1)],
    "top and bottom": [(0, 0, 1, 0.5), (0, 0.5, 1, 1)],
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Reading:
    """A picture is cropped, cut to one eye, mirrored, turned and fitted into `size`, in turn."""

    as_stored: bool = False
    """Whether it is read as by Trocar 0.1.0: the largest track, from 0 s, and only turned."""
    lead_s: float = 0.0
    """How long the sound plays before the first picture."""
    crop: Edges = WHOLE
    stereo: Stereo = ""
    is_mirrored: bool = False
    turns: int = 0
    """Quarter turns, anticlockwise."""
    size: Size | None = None
    """As displayed. A picture of another shape gets black bars."""
    other_shapes: tuple[float, ...] = ()
    """Width over height of the pictures that were seen to need bars."""
    pixel_aspects: tuple[float, float] = (1.0, 1.0)
    """Of the first picture: what its codec says, and what its container makes of that."""
    hdr: tuple[int, int] | None = None
    """FFmpeg's numbers for the transfer curve and the primaries of HDR video."""
    largest_track_s: float | None = None
    """If the main track is not the largest: how much later the largest one starts."""

    def __post_init__(self) -> None:
        left, top, right, bottom = self.crop
        numbers = (*self.other_shapes, *self.pixel_aspects, *(self.size or ()))
        is_sound = 0 <= left < right <= 1 and 0 <= top < bottom <= 1
        is_timed = self.lead_s >= 0 and self.lead_s + abs(self.largest_track_s or 0) < 1e6
        if not (is_sound and is_timed and all(0 < number < 1e6 for number in numbers)):
            raise ValueError("a reading has a crop within the picture, and sizes above 0")

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        values: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in saved.items()
        }
        return cls(**values)

    @property
    def is_plain(self) -> bool:
        """Whether reading the file `as_stored` gives the same."""
        return not (self._moves_pixels or self.lead_s or self.hdr) and (
            self.largest_track_s is None
        )

    @property
    def _moves_pixels(self) -> bool:
        return bool(self.crop != WHOLE or self.stereo or self.is_mirrored or self.other_shapes)

    def shown_size(self, width: int, height: int, pixel_aspect: float) -> Size:
        """The true size of a stored picture, given the pixel aspect that its codec states."""
        by_codec, by_container = self.pixel_aspects
        left, top, right, bottom = self.crop
        across = (
            width * (right - left) * (by_container if pixel_aspect == by_codec else pixel_aspect)
        )
        down = height * (bottom - top)
        if self.stereo in ("side by side", "columns"):
            across /= 2 if across / 2 / down >= _NARROWEST_EYE else 1
        elif self.stereo:
            down /= 2 if across / (down / 2) <= _WIDEST_EYE else 1
        size = max(round(across), 1), max(round(down), 1)
        return size[::-1] if self.turns % 2 else size

    def between_bars(self, shape: float) -> Edges:
        """Where a picture of this width over height lies within `size`."""
        ratio = shape * self.size[1] / self.size[0] if self.size else 1
        if abs(ratio - 1) <= SHAPE_TOLERANCE:
            return WHOLE
        across, down = (1 - min(ratio, 1)) / 2, (1 - min(1 / ratio, 1)) / 2
        return across, down, 1 - across, 1 - down

    def has_bars(self, shape: float) -> bool:
        return self.between_bars(shape) != WHOLE

    def having_seen(self, shapes: Iterable[float]) -> Self:
        barred = {round(shape, 4) for shape in shapes if self.has_bars(shape)}
        return replace(self, other_shapes=tuple(sorted(barred.union(self.other_shapes))))

    def in_stored(self, edges: Edges) -> Edges:
        """Where a part of the upright picture, without its bars, lies in the stored one."""
        edges = _turned(edges, -self.turns)
        return placed(_mirrored(edges) if self.is_mirrored else edges, self._eyes[0])

    def carried(self, edges: Edges, into: "Reading") -> list[Edges]:
        """The rectangles that cover, in another reading of the file, what this one covers here.

        Which shape a picture had, and which eye a box was meant for, is not known: all are covered.
        """
        if self.places_alike(into):
            return [edges]
        old, new = self._beside(into), into._beside(self)
        parts = filter(None, (within(edges, frame) for frame in old._frames))
        found = (shown for part in parts for shown in new._from_stored(old.in_stored(part)))
        rounded = ((round(a, 6), round(b, 6), round(c, 6), round(d, 6)) for a, b, c, d in found)
        return [one for one in dict.fromkeys(rounded) if one[0] < one[2] and one[1] < one[3]]

    def delay_s(self, into: "Reading") -> float:
        """How long after the first picture of another reading this one's first picture comes."""
        own_s, other_s = self.largest_track_s or 0.0, into.largest_track_s or 0.0
        return (other_s if self.as_stored else 0.0) - (own_s if into.as_stored else 0.0)

    def places_alike(self, other: "Reading") -> bool:
        """Whether everything lies in the same place in both readings."""
        first, second = (
            (one.crop, one.stereo, one.is_mirrored, one.turns, one._frames)
            for one in (self._beside(other), other._beside(self))
        )
        return first == second

    def _beside(self, other: "Reading") -> "Reading":
        """One `as_stored` took a mirror for half a turn, which only the other can tell."""
        turns = (other.turns + 2 * other.is_mirrored) % 4
        return replace(self, turns=0 if other.as_stored else turns) if self.as_stored else self

    @property
    def _eyes(self) -> list[Edges]:
        return [placed(eye, self.crop) for eye in _EYES.get(self.stereo, [WHOLE])]

    @property
    def _frames(self) -> list[Edges]:
        return [WHOLE, *map(self.between_bars, self.other_shapes)]

    def _from_stored(self, edges: Edges) -> Iterator[Edges]:
        for part in filter(None, (within(edges, eye) for eye in self._eyes)):
            upright = _turned(_mirrored(part) if self.is_mirrored else part, self.turns)
            yield from (placed(upright, frame) for frame in self._frames)


AS_STORED = Reading(as_stored=True)


def starts_of(durations_s: Sequence[float], leads_s: Sequence[float]) -> list[float]:
    """When each part's first picture is shown. A part's duration counts from there."""
    starts_s, end_s = [], 0.0
    for duration_s, lead_s in zip(durations_s, leads_s, strict=True):
        starts_s.append(end_s + lead_s)
        end_s += lead_s + duration_s
    return starts_s


def placed(edges: Edges, frame: Edges) -> Edges:
    """A rectangle that is given in fractions of `frame`, in fractions of the whole."""
    if frame == WHOLE:
        return edges
    left, top, width, height = frame[0], frame[1], frame[2] - frame[0], frame[3] - frame[1]
    a, b, c, d = edges
    return left + a * width, top + b * height, left + c * width, top + d * height


def within(edges: Edges, frame: Edges) -> Edges | None:
    """The part of a rectangle that lies in `frame`, in fractions of that; None if none does."""
    left, right = (min(max((x - frame[0]) / (frame[2] - frame[0]), 0), 1) for x in edges[::2])
    top, bottom = (min(max((y - frame[1]) / (frame[3] - frame[1]), 0), 1) for y in edges[1::2])
    return (left, top, right, bottom) if left < right and top < bottom else None


def _turned(edges: Edges, quarter_turns: int) -> Edges:
    for _ in range(quarter_turns % 4):
        edges = edges[1], 1 - edges[2], edges[3], 1 - edges[0]
    return edges


def _mirrored(edges: Edges) -> Edges:
    return 1 - edges[2], edges[1], 1 - edges[0], edges[3]
