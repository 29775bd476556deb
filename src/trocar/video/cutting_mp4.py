"""Encoding pictures as H.264 in MP4: a whole file, or a piece for a browser to append."""

import io
import math
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from av.video.reformatter import ColorRange

from trocar.video.canvas import BT709, Canvas, Planes
from trocar.video.cutting import SLACK_S, Excerpt, Shot
from trocar.video.dicom import is_dicom
from trocar.video.opening import open_video

FILE_SETTINGS = {"preset": "veryfast", "crf": "20"}
# Without reordered pictures, a piece's first timestamp is its start.
_PIECE_SETTINGS = {"preset": "ultrafast", "crf": "23", "bf": "0"}
_FRAGMENTED = {
    "movflags": "empty_moov+default_base_moof+frag_keyframe+frag_discont+skip_trailer",
    "avoid_negative_ts": "disabled",
    "use_editlist": "0",
}
_PIECE_PIXELS = 1280 * 720
_TICKS_A_SECOND = 90_000
# A browser wants a few pictures in hand before it shows one, so those of slow video are repeated.
_LONGEST_PIECE_PICTURE_S = 0.25

Timed = tuple[float, float, Planes]
"""A picture with its start and end in the output."""


def write_file(file: Path, pictures: Iterable[Timed], *, canvas: Canvas, rate: float) -> None:
    _encode(f"file:{file}", pictures, canvas, rate, FILE_SETTINGS, {"movflags": "faststart"})


class Conversion:
    """A cut, encoded a piece at a time. Going on is cheaper than seeking. It must be closed."""

    def __init__(self, cut: Excerpt) -> None:
        recording = cut.recording
        self.reached_s, self._rate = cut.start_s, recording.frame_rate
        self._canvas = Canvas.fitting(recording.width, recording.height, most_pixels=_PIECE_PIXELS)
        self._shots = cut.shots(self._canvas)
        self._showing: Shot | None = None

    def piece(self, end_s: float) -> bytes:
        """A header and a fragment from `reached_s` to `end_s`, at the recording's own times."""
        piece, pictures = io.BytesIO(), self._pictures(end_s)
        _encode(piece, pictures, self._canvas, self._rate, _PIECE_SETTINGS, _FRAGMENTED)
        return piece.getvalue()

    def close(self) -> None:
        self._shots.close()

    def _pictures(self, end_s: float) -> Iterator[Timed]:
        while self.reached_s < end_s:
            shot = self._showing
            if shot is None or shot.end_s <= self.reached_s + SLACK_S:
                last = shot and shot._replace(end_s=end_s)
                shot = self._showing = next(self._shots, last)
            assert shot  # a cut has a picture, or has raised
            until_s = end_s if shot.end_s >= end_s - SLACK_S else shot.end_s
            repeats = math.ceil((until_s - self.reached_s) / _LONGEST_PIECE_PICTURE_S)
            edges_s = np.linspace(self.reached_s, until_s, repeats + 1).tolist()
            yield from ((start_s, stop_s, shot.planes) for start_s, stop_s in pairwise(edges_s))
            self.reached_s = until_s


def plays_as_it_is(path: Path) -> bool:
    """Whether every browser shows this file, and at the times that Trocar gives it."""
    if path.suffix.lower() not in (".mp4", ".m4v", ".mov") or not path.is_file() or is_dicom(path):
        return False
    with open_video(path) as (container, stream):
        codec, sounds = stream.codec_context, container.streams.audio
        return (
            container.format.name.startswith("mov,")
            and len(container.streams.video) == 1
            and stream.frames > 0  # a fragmented file has no index to seek by
            and not stream.start_time
            and (codec.name, codec.pix_fmt) in (("h264", "yuv420p"), ("h264", "yuvj420p"))
            and codec.field_order <= 1  # browsers do not deinterlace
            and all(s.codec_context and s.codec_context.name == "aac" for s in sounds)
        )


def _encode(
    target: str | BinaryIO,
    pictures: Iterable[Timed],
    canvas: Canvas,
    rate: float,
    settings: Mapping[str, str],
    layout: Mapping[str, str],
) -> None:
    unit = Fraction(1, _TICKS_A_SECOND)
    # Bit-exact muxing leaves out even the name of the program.
    options = {**layout, "fflags": "+bitexact", "video_track_timescale": str(_TICKS_A_SECOND)}
    with av.open(target, "w", "mp4", container_options=options) as container:
        usual_rate = Fraction(rate).limit_denominator(1001) or 1
        stream = container.add_stream("libx264", usual_rate, dict(settings))
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = canvas.width, canvas.height, "yuv420p"
        codec.time_base, codec.thread_type = unit, "FRAME"
        codec.colorspace, codec.color_range = canvas.matrix, ColorRange.MPEG
        codec.color_primaries = codec.color_trc = BT709
        durations: dict[int | None, int] = {}

        def encode(image: av.VideoFrame | None) -> None:
            for packet in stream.encode(image):
                packet.duration = durations.pop(packet.pts)
                container.mux(packet)

        for start_s, end_s, planes in pictures:
            start, end = round(start_s * _TICKS_A_SECOND), round(end_s * _TICKS_A_SECOND)
            if end > start:
                image = canvas.image(planes)
                image.pts, image.time_base, durations[start] = start, unit, end - start
                encode(image)
        encode(None)
