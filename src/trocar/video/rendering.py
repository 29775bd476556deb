"""From a decoded picture to upright RGB pixels of a given size."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import astuple
from itertools import groupby
from typing import Any, cast

import av
import numpy as np
from av.filter import Graph
from av.video.frame import PictureType

from trocar.video.area import SURVEY_SIZE, PictureArea
from trocar.video.frame import FRAME_SIZE, Frame, Pixels
from trocar.video.reading import WHOLE, Edges, Reading, within
from trocar.video.tags import pixel_aspect, shown_size
from trocar.video.tone_mapping import tone_mapped

_Steps = list[tuple[str, str]]

_BT709, _UNSPECIFIED, _BT601 = 1, 2, 5
_MATRICES = frozenset({_BT709, 4, _BT601, 6, 7, 9})  # those that FFmpeg can convert from
_UPRIGHTING = {
    0: [],
    1: [("transpose", "cclock")],
    2: [("hflip", ""), ("vflip", "")],
    3: [("transpose", "clock")],
}


class Renderer:
    """Renders the picture area as a small square. For one thread; follows changes of format."""

    def __init__(self, area: PictureArea, reading: Reading, *, size: int = FRAME_SIZE):
        self._area: Edges = astuple(area)
        self._reading, self._size = reading, size
        self._built_for: tuple[object, ...] = ()

    def frame(self, time_s: float, picture: av.VideoFrame) -> Frame:
        return Frame.from_pixels(time_s, self.pixels(picture))

    def pixels(self, picture: av.VideoFrame) -> Pixels:
        if (kind := _settled_kind(picture)) != self._built_for:
            self._graph, self._built_for = self._build(picture), kind
        if self._graph is None:
            return np.zeros((self._size, self._size, 3), np.uint8)
        self._graph.vpush(picture)
        pixels = _rgb(self._graph.vpull(), self._reading)
        return np.pad(pixels, self._bars) if pixels.shape[:2] != (self._size,) * 2 else pixels

    def _build(self, picture: av.VideoFrame) -> Graph | None:
        """None if the area holds nothing but the bars beside this picture."""
        reading, size, lines = self._reading, self._size, picture.height
        frame = _between_bars(picture, reading)
        part, place = within(self._area, frame), within(frame, self._area)
        if part is None or place is None:
            return None
        left, top, right, bottom = _in_pixels(place, size, size)
        self._bars = (top, size - bottom), (left, size - right), (0, 0)
        width, height = (right - left, bottom - top)[:: -1 if reading.turns % 2 else 1]
        stored = reading.in_stored(part)
        # One field has no combing. Leaving out lines is also quicker than averaging them, and
        # loses nothing that shows while two or more are left for each row of the result.
        steps = [("field", "top")] if picture.interlaced_frame or reading.stereo == "rows" else []
        while (lines >> len(steps)) * (stored[3] - stored[1]) >= 4 * size:
            steps.append(("field", "top"))
        steps += _one_eye(reading) + _cropping(stored, picture.width, lines >> len(steps), reading)
        steps.append(("scale", f"{width}:{height}:flags=area+full_chroma_int"))
        steps.append(("format", "rgb48le" if reading.hdr else "rgb24"))
        return _graph_for(picture, steps + _uprighting(reading))


def as_shown(
    pictures: Iterable[tuple[float, av.VideoFrame]], reading: Reading, *, most_pixels: float
) -> Iterator[tuple[float, av.VideoFrame]]:
    """Timed pictures as a player shows them, but in the file's own pixels, with colours tagged.

    Tone mapping is slow, so HDR is first scaled down to `most_pixels`.
    """
    for _, alike in groupby(pictures, key=lambda timed: _settled_kind(timed[1])):
        graph = None
        times_s: deque[float] = deque()  # deinterlacing holds a picture back
        for number, (time_s, picture) in enumerate(alike):
            graph = graph or _graph_for(picture, _showing(picture, reading, most_pixels))
            picture.pts, picture.pict_type = number, PictureType.NONE  # or an encoder copies it
            times_s.append(time_s)
            yield from (
                (times_s.popleft(), _sdr(one, reading)) for one in _filtered(graph, picture)
            )
        if graph:
            yield from ((times_s.popleft(), _sdr(one, reading)) for one in _filtered(graph, None))


def survey_renderer(reading: Reading) -> Renderer:
    """Renders whole pictures as `find_area` takes them."""
    return Renderer(PictureArea(), reading, size=SURVEY_SIZE)


def _showing(picture: av.VideoFrame, reading: Reading, most_pixels: float) -> _Steps:
    steps, lines = _Steps(), picture.height
    if reading.stereo == "rows":
        steps, lines = [("field", "top")], lines // 2
    elif picture.interlaced_frame:
        steps = [("bwdif", "mode=send_frame")]
    steps += _one_eye(reading)
    if (stored := reading.in_stored(WHOLE)) != WHOLE:
        steps += _cropping(stored, picture.width, lines, reading)
    steps += _uprighting(reading)
    frame = _between_bars(picture, reading)
    if frame != WHOLE or reading.hdr:
        width, height = reading.size or shown_size(picture, reading)
        scale = min((most_pixels / (width * height)) ** 0.5, 1)
        halves = max(round(width * scale / 2), 1), max(round(height * scale / 2), 1)
        left, top, right, bottom = (2 * edge for edge in _in_pixels(frame, *halves))
        steps.append(("scale", f"{right - left}:{bottom - top}:flags=bilinear"))
        if frame != WHOLE:
            steps.append(("pad", f"{2 * halves[0]}:{2 * halves[1]}:{left}:{top}"))
    return [*steps, ("format", "rgb48le")] if reading.hdr else steps


def _one_eye(reading: Reading) -> _Steps:
    """Of two eyes in alternate columns, the first, at the width of both."""
    steps = [("transpose", "cclock_flip"), ("field", "top"), ("transpose", "cclock_flip")]
    return [*steps, ("scale", "2*iw:ih")] if reading.stereo == "columns" else []


def _between_bars(picture: av.VideoFrame, reading: Reading) -> Edges:
    width, height = shown_size(picture, reading)
    return reading.between_bars(width / height)


def _cropping(edges: Edges, width: int, height: int, reading: Reading) -> _Steps:
    left, top, right, bottom = _in_pixels(edges, width, height)
    # FFmpeg moves a crop to even pixels, which would let in a line of what was cut off.
    exact = "" if reading.in_stored(WHOLE) == WHOLE else ":exact=1"
    return [("crop", f"{right - left}:{bottom - top}:{left}:{top}{exact}")]


def _in_pixels(edges: Edges, width: int, height: int) -> tuple[int, int, int, int]:
    """At least one pixel."""
    left, top, right, bottom = PictureArea(*edges).in_pixels(width, height)
    left, top = min(left, width - 1), min(top, height - 1)
    return left, top, max(right, left + 1), max(bottom, top + 1)


def _uprighting(reading: Reading) -> _Steps:
    return [("hflip", "")] * reading.is_mirrored + _UPRIGHTING[reading.turns]


def _rgb(image: av.VideoFrame, reading: Reading) -> Pixels:
    pixels: Any = image.to_ndarray()
    return tone_mapped(pixels, *reading.hdr) if reading.hdr else cast(Pixels, pixels)


def _sdr(image: av.VideoFrame, reading: Reading) -> av.VideoFrame:
    return av.VideoFrame.from_numpy_buffer(_rgb(image, reading), "rgb24") if reading.hdr else image


def _graph_for(picture: av.VideoFrame, steps: _Steps) -> Graph:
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
    return (*layout, picture.colorspace, picture.color_range, pixel_aspect(picture))
