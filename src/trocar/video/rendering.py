"""From a decoded picture to upright RGB pixels of a given size."""

from typing import cast

import av
from av.filter import Graph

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
        _settle_colours(picture)
        layout = (picture.width, picture.height, picture.format.name, picture.interlaced_frame)
        kind = (*layout, picture.colorspace, picture.color_range)
        if kind != self._built_for:
            self._graph, self._built_for = self._build(picture), kind
        self._graph.vpush(picture)
        return cast(Pixels, self._graph.vpull().to_ndarray())

    def _build(self, picture: av.VideoFrame) -> Graph:
        width, height = picture.width, picture.height
        source = f"video_size={width}x{height}:pix_fmt={picture.format.name}:time_base=1/1"
        steps = [
            ("buffer", f"{source}:colorspace={picture.colorspace}:range={picture.color_range}")
        ]
        scale = f"{self._size}:{self._size}:flags=area+full_chroma_int"
        if picture.interlaced_frame:  # one field has no combing, and lines to spare at this size
            steps.append(("field", "top"))
            height //= 2
        left, top, right, bottom = self._area.turned(-self._turns).in_pixels(width, height)
        steps += [("crop", f"{right - left}:{bottom - top}:{left}:{top}"), ("scale", scale)]
        steps += [("format", "rgb24"), *_UPRIGHTING[self._turns], ("buffersink", "")]
        graph = Graph()
        graph.threads = 1
        graph.link_nodes(*(graph.add(name, arguments or None) for name, arguments in steps))
        graph.configure()
        return graph


def survey_renderer(turns: int) -> Renderer:
    """Renders whole pictures as `find_area` takes them."""
    return Renderer(PictureArea(), turns=turns, size=SURVEY_SIZE)


def _settle_colours(picture: av.VideoFrame) -> None:
    """Read missing or senseless colour tags as players do: by the picture's size."""
    if not picture.format.is_rgb and picture.colorspace not in _MATRICES:
        is_hd = min(picture.width, picture.height) >= 720
        picture.colorspace = _BT709 if is_hd else _BT601
    picture.color_primaries = picture.color_trc = _UNSPECIFIED
