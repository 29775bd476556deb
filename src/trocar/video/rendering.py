"""From a decoded picture to upright RGB pixels of a given size."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from typing import cast

import av
from av.filter import Graph
from av.video.frame import PictureType

from trocar.video.area import SURVEY_SIZE, PictureArea
from trocar.video.frame import FRAME_SIZE, Frame, Pixels

_BT709, _UNSPECIFIED, _BT601 = 1, 2, 5
_MATRICES = frozenset({_BT709, 4, _BT601, 6, 7, 9})  # those that FFmpeg can convert from
_UPRIGHTING = {
    0: [],
    1: [("transpose", "cclock")],
    2: [("hflip", ""), ("vflip", "")],
    3: [("transpose", "clock")],
}


def quarter_turns(picture: av.VideoFrame) -> int:
    """How many times the stored picture must be turned anticlockwise to stand upright."""
    return round(picture.rotation / 90) % 4


class Renderer:
    """Crops, scales and turns pictures. For one thread; follows changes of size and format."""

    def __init__(self, area: PictureArea, *, turns: int, size: int = FRAME_SIZE):
        self._area, self._turns, self._size = area, turns, size
        self._built_for: tuple[object, ...] = ()

    def frame(self, time_s: float, picture: av.VideoFrame) -> Frame:
        return Frame.from_pixels(time_s, self.pixels(picture))

    def pixels(self, picture: av.VideoFrame) -> Pixels:
        if (kind := _settled_kind(picture)) != self._built_for:
            self._graph, self._built_for = self._build(picture), kind
        self._graph.vpush(picture)
        return cast(Pixels, self._graph.vpull().to_ndarray())

    def _build(self, picture: av.VideoFrame) -> Graph:
        area, lines = self._area.turned(-self._turns), picture.height
        # One field has no combing. Leaving out lines is also quicker than averaging them, and
        # loses nothing that shows while two or more are left for each row of the result.
        steps = [("field", "top")] if picture.interlaced_frame else []
        while (lines >> len(steps)) * (area.bottom - area.top) >= 4 * self._size:
            steps.append(("field", "top"))
        left, top, right, bottom = area.in_pixels(picture.width, lines >> len(steps))
        steps.append(("crop", f"{right - left}:{bottom - top}:{left}:{top}"))
        steps.append(("scale", f"{self._size}:{self._size}:flags=area+full_chroma_int"))
        return _graph_for(picture, [*steps, ("format", "rgb24"), *_UPRIGHTING[self._turns]])


def upright(
    pictures: Iterable[tuple[float, av.VideoFrame]], *, turns: int
) -> Iterator[tuple[float, av.VideoFrame]]:
    """Timed pictures at their full size: deinterlaced, turned, and with their colours tagged."""
    for _, alike in groupby(pictures, key=lambda timed: _settled_kind(timed[1])):
        graph = None
        times_s: deque[float] = deque()  # deinterlacing holds a picture back
        for number, (time_s, picture) in enumerate(alike):
            deinterlace = [("bwdif", "mode=send_frame")] if picture.interlaced_frame else []
            graph = graph or _graph_for(picture, deinterlace + _UPRIGHTING[turns])
            picture.pts, picture.pict_type = number, PictureType.NONE  # or an encoder copies it
            times_s.append(time_s)
            yield from ((times_s.popleft(), image) for image in _filtered(graph, picture))
        if graph:
            yield from ((times_s.popleft(), image) for image in _filtered(graph, None))


def survey_renderer(turns: int) -> Renderer:
    """Renders whole pictures as `find_area` takes them."""
    return Renderer(PictureArea(), turns=turns, size=SURVEY_SIZE)


def _graph_for(picture: av.VideoFrame, steps: list[tuple[str, str]]) -> Graph:
    source = (
        f"video_size={picture.width}x{picture.height}:pix_fmt={picture.format.name}:time_base=1/1"
        f":colorspace={picture.colorspace}:range={picture.color_range}"
    )
    graph = Graph()
    graph.threads = 1
    steps = [("buffer", source), *steps, ("buffersink", "")]
    graph.link_nodes(*(graph.add(name, arguments or None) for name, arguments in steps))
    graph.configure()
    return graph


def _filtered(graph: Graph, picture: av.VideoFrame | None) -> Iterator[av.VideoFrame]:
    graph.vpush(picture)
    with suppress(BlockingIOError, EOFError):
        while True:
            yield graph.vpull()


def _settled_kind(picture: av.VideoFrame) -> tuple[object, ...]:
    """What a filter graph depends on, once missing or senseless colour tags are replaced.

    Like players, it goes by the picture's size.
    """
    if not picture.format.is_rgb and picture.colorspace not in _MATRICES:
        is_hd = min(picture.width, picture.height) >= 720
        picture.colorspace = _BT709 if is_hd else _BT601
    picture.color_primaries = picture.color_trc = _UNSPECIFIED
    layout = (picture.width, picture.height, picture.format.name, picture.interlaced_frame)
    return (*layout, picture.colorspace, picture.color_range)
