"""Boxes: rectangles of the picture that are black for a stretch of time."""

import hashlib
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

Kind = Literal["text", "inset", "drawn"]
"""Burnt-in text, an inset from a room camera, or whatever a person drew a box around."""

Edges = tuple[float, float, float, float]
"""Left, top, right and bottom, in fractions of the whole upright picture."""

# How far an edge may wander between two sightings of one line, as a share of its height.
_JITTER = 0.3
_MOST_JITTER = 0.04  # of the picture
APPEARANCE_BITS, _MOST_BITS_APART = 52, 14  # as many as a stored float holds exactly


@dataclass(frozen=True, slots=True)
class Box:
    """Its edges are fractions of the whole upright picture, not of the picture area."""

    left: float
    top: float
    right: float
    bottom: float
    start_s: float
    end_s: float
    kind: Kind
    appearance: int = 0
    """A perceptual hash that tells apart two lines in one place; 0 if none was taken."""

    @property
    def edges(self) -> Edges:
        return self.left, self.top, self.right, self.bottom

    @property
    def id(self) -> str:
        """A short name, which changes if the box does."""
        numbers = " ".join(f"{number:.4f}" for number in (*self.edges, self.start_s, self.end_s))
        return hashlib.sha256(f"{self.kind} {numbers}".encode()).hexdigest()[:8]

    @property
    def is_sound(self) -> bool:
        is_inside = 0 <= self.left < self.right <= 1 and 0 <= self.top < self.bottom <= 1
        return is_inside and 0 <= self.start_s < self.end_s < math.inf

    def is_during(self, start_s: float, end_s: float) -> bool:
        return self.start_s < end_s and start_s < self.end_s

    def holds(self, other: "Box") -> bool:
        """Whether another box is of the same kind and in the same place, within this one's time."""
        is_there = self.kind == other.kind and same_place(self.edges, other.edges)
        return is_there and self.is_during(other.start_s, other.end_s)


def same_place(first: Edges, second: Edges) -> bool:
    """Whether all four edges agree. A longer or a shorter line is in another place."""
    side = min(min(right - left, bottom - top) for left, top, right, bottom in (first, second))
    slack = min(_JITTER * side, _MOST_JITTER)
    return all(abs(one - other) <= slack for one, other in zip(first, second, strict=True))


def joined(boxes: Iterable[Box], *, gap_s: float = 0) -> list[Box]:
    """Boxes of one kind, place and appearance that follow each other, as one around them all."""
    ended: list[Box] = []
    running: list[Box] = []
    for box in sorted(boxes, key=lambda box: (box.start_s, -box.end_s, box.edges)):
        ended += [one for one in running if one.end_s + gap_s < box.start_s]
        running = [one for one in running if one.end_s + gap_s >= box.start_s]
        for place, one in enumerate(running):
            if _alike(one, box):
                running[place] = _around(one, box)
                break
        else:
            running.append(box)
    return sorted([*ended, *running], key=lambda box: (box.start_s, box.top, box.left))


def less_dismissed(found: Iterable[Box], dismissed: Iterable[Box]) -> list[Box]:
    """What is left of found boxes once a person has called some false.

    A dismissal cuts no hole in the mask. It takes away only the box that the person saw, and others
    that look like it in its place and time. Other text that is found there later stays hidden.
    """
    rest = list(found)
    as_found = tuple(rest)
    for false in dismissed:
        if seen := _seen_as(false, as_found):
            rest = [part for box in rest for part in _less(box, false, seen)]
    return rest


def _seen_as(false: Box, found: Iterable[Box]) -> Box | None:
    """The found box that was dismissed, which may have grown since. None if that is in doubt."""
    there = [box for box in found if false.holds(box)]
    shared_s = [min(box.end_s, false.end_s) - max(box.start_s, false.start_s) for box in there]
    most_s = max(shared_s, default=0)
    fitting = [box for box, its_s in zip(there, shared_s, strict=True) if its_s > most_s - 1e-3]
    fitting = [box for box in fitting if box.id == false.id] or fitting
    return fitting[0] if fitting and all(_look_alike(fitting[0], box) for box in fitting) else None


def _less(box: Box, false: Box, seen: Box) -> list[Box]:
    if not (false.holds(box) and _look_alike(box, seen)):
        return [box]
    parts = replace(box, end_s=false.start_s), replace(box, start_s=false.end_s)
    return [part for part in parts if part.start_s < part.end_s]


def _around(earlier: Box, later: Box) -> Box:
    left, top = min(earlier.left, later.left), min(earlier.top, later.top)
    right, bottom = max(earlier.right, later.right), max(earlier.bottom, later.bottom)
    end_s = max(earlier.end_s, later.end_s)
    return Box(left, top, right, bottom, earlier.start_s, end_s, earlier.kind, earlier.appearance)


def _alike(first: Box, second: Box) -> bool:
    is_there = first.kind == second.kind and same_place(first.edges, second.edges)
    return is_there and _look_alike(first, second)


def _look_alike(first: Box, second: Box) -> bool:
    return (first.appearance ^ second.appearance).bit_count() <= _MOST_BITS_APART
