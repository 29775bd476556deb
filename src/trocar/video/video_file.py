"""One video file, as a part of a recording."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import av
import numpy as np

from trocar.errors import InputError
from trocar.video.ahead import work_ahead
from trocar.video.area import SURVEYED_PICTURES
from trocar.video.damage import report_damage, report_shortfall
from trocar.video.decoding import Decoder
from trocar.video.index import PacketIndex, index_packets
from trocar.video.opening import open_video
from trocar.video.packets import Numbers
from trocar.video.part import Made, Maker
from trocar.video.plan import split_into_runs, spread
from trocar.video.rendering import quarter_turns, upright

_FRAMES_AHEAD = 1024


class VideoFile:
    def __init__(self, path: Path, *, threads: int, index: PacketIndex | None = None):
        self.path, self._threads = path, threads
        with open_video(path) as (container, stream):
            self.index = index = index or index_packets(container, stream, path=path)
            self._shortfall = report_shortfall(container, stream, index)
            self.codec = stream.codec_context.codec.canonical_name
            pixel_aspect = float(stream.sample_aspect_ratio or 1)
        self.times_s = index.times_s[index.shown]
        self.is_keyframe = np.isin(index.shown, index.keyframes)
        self.duration_s, self.start_offset_s = index.duration_s, index.start_offset_s
        self.frame_rate = round(1 / index.period_s, 6)
        image = self._first_image()
        self.turns = quarter_turns(image)
        size = round(image.width * pixel_aspect), image.height
        self.width, self.height = size[::-1] if self.turns % 2 else size

    @property
    def damage(self) -> list[str]:
        return report_damage(self.index, self._faults.copy()) + self._shortfall

    def make(
        self, places: Numbers, new_maker: Callable[[], Maker[Made]]
    ) -> Generator[Made, None, None]:
        @contextmanager
        def open_tools() -> Iterator[tuple[Decoder, Maker[Made]]]:
            decoder = Decoder(self.path, self.index, faults=self._faults, strict=self._strict)
            with closing(decoder):
                yield decoder, new_maker()

        def work(tools: tuple[Decoder, Maker[Made]], run: Numbers) -> Iterator[Made]:
            decoder, maker = tools
            return (maker(picture.time_s, picture.image) for picture in decoder.pictures(run))

        runs = split_into_runs(self.index, self.index.shown[places])
        return work_ahead(
            runs, open_tool=open_tools, work=work, workers=self._threads, limit=_FRAMES_AHEAD
        )

    def pictures(self, places: Numbers) -> Generator[tuple[float, av.VideoFrame], None, None]:
        decoder = Decoder(
            self.path, self.index, faults=self._faults, strict=False, threads=self._threads
        )
        with closing(decoder):
            decoded = decoder.pictures(self.index.shown[places])
            yield from upright(((each.time_s, each.image) for each in decoded), turns=self.turns)

    def _first_image(self) -> av.VideoFrame:
        """Also settles how strictly to decode: some recorders bend the standard all through."""
        every, corrupt = np.arange(len(self.times_s)), set(self.index.corrupt.tolist())
        for places in [every[:3], *spread(every, SURVEYED_PICTURES)[:, None]]:
            for self._strict in (True, False):
                self._faults: set[int] = set()
                images = list(self.make(places, lambda: lambda _, image: image))
                if images and not (self._strict and self._faults - corrupt):
                    return images[0]
        raise InputError(f"{self.path}: none of its pictures can be decoded")
