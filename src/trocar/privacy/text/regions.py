"""Connected regions of a mask."""

import numpy as np
from numpy.typing import NDArray

Rectangle = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels."""


def regions(mask: NDArray[np.bool_]) -> list[Rectangle]:
    """The rectangle around each group of pixels that touch, at a side or a corner."""
    rows, columns = np.nonzero(np.diff(mask, axis=1, prepend=False, append=False))
    rows, starts, stops = rows[::2], columns[::2], columns[1::2]
    # The runs of the row above that each run touches, found by numbering pixels row after row.
    stride = mask.shape[1] + 2
    firsts = np.searchsorted(rows * stride + stops, (rows - 1) * stride + starts)
    lasts = np.searchsorted(rows * stride + starts, (rows - 1) * stride + stops, side="right")
    parents = list(range(len(rows)))

    def root(run: int) -> int:
        while parents[run] != run:
            parents[run] = parents[parents[run]]
            run = parents[run]
        return run

    for run, (first, last) in enumerate(zip(firsts.tolist(), lasts.tolist(), strict=True)):
        for above in range(first, last):
            parents[root(run)] = root(above)
    found: dict[int, Rectangle] = {}
    for run, (row, start, stop) in enumerate(np.column_stack([rows, starts, stops]).tolist()):
        left, top, right, _ = found.get(root(run), (start, row, stop, row))
        found[root(run)] = min(left, start), top, max(right, stop), row + 1
    return list(found.values())


def grown(
    rectangle: Rectangle, across: float, down: float, *, within: tuple[int, ...]
) -> Rectangle:
    """Wider and taller by so much on each side, inside an array of the shape `within`."""
    left, top, right, bottom = rectangle
    return (
        max(round(left - across), 0),
        max(round(top - down), 0),
        min(round(right + across), within[1]),
        min(round(bottom + down), within[0]),
    )


def cells(rectangle: Rectangle) -> tuple[slice, slice]:
    """The rectangle as an index into an array."""
    left, top, right, bottom = rectangle
    return slice(top, bottom), slice(left, right)


def overlap(first: Rectangle, second: Rectangle) -> bool:
    across = first[0] < second[2] and second[0] < first[2]
    return across and first[1] < second[3] and second[1] < first[3]
