"""One video file, as a part of a recording."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import av
import numpy as np

from trocar.errors import InputError
from trocar.video.ahead import work_ahead
from trocar.video.area import SURVEYED_PICTURES
from trocar.video.container_crop import container_crop
from trocar.video.damage import report_damage, report_shortfall
from trocar.video.decoding import Decoder
from trocar.video.hardware import EXACT_CODECS, HardwareDecoder, choose_device
from trocar.video.index import PacketIndex, index_packets
from trocar.video.opening import open_bytes, open_video
from trocar.video.packets import Numbers
from trocar.video.part import Made, Maker
from trocar.video.plan import split_into_runs, spread
from trocar.video.reading import Reading
from trocar.video.rendering import as_shown, survey_renderer
from trocar.video.tags import largest_track_s, shown_size, sound_lead_s, tagged_reading
from trocar.video.tracks import LARGEST

_FRAMES_AHEAD = 1024
_WORTH_A_TRIAL = 300  # pictures; starting a hardware decoder may take a second

_AnyDecoder = Decoder | HardwareDecoder


class VideoFile:
    def __init__(
        self,
        path: Path,
        *,
        threads: int,
        index: PacketIndex | None = None,
        reading: Reading | None = None,
    ):
        """An earlier `reading` settles what is not in the first picture: clock, eyes and size."""
        self.path, self._threads = path, threads
        as_stored = bool(reading and reading.as_stored)
        track = LARGEST if as_stored else None
        with open_video(path, track=track) as (container, stream), open_bytes(path) as file:
            largest_s = largest_track_s(container, stream)
            if not index or (largest_s is not None and index.track != stream.index):
                index = index_packets(container, stream, path=path)
            self.index = index
            self._shortfall = report_shortfall(container, stream, index)
            self.codec = stream.codec_context.codec.canonical_name
            aspect = float(stream.sample_aspect_ratio or 1)
            crop = container_crop(container, stream, file)
            lead_s = sound_lead_s(container, first_picture_s=index.start_offset_s)
        self.times_s = index.times_s[index.shown]
        self.is_keyframe = np.isin(index.shown, index.keyframes)
        self.duration_s, self.start_offset_s = index.duration_s, index.start_offset_s
        self.frame_rate = round(1 / index.period_s, 6)
        image = self._first_image()
        self.reading = tagged_reading(
            image, container_aspect=aspect, crop=crop, as_stored=as_stored
        )
        if reading is None:
            self.reading = replace(self.reading, lead_s=lead_s, largest_track_s=largest_s)
        elif not as_stored:
            settled = ("lead_s", "stereo", "size", "other_shapes", "largest_track_s")
            self.reading = replace(self.reading, crop=reading.crop if reading.stereo else crop)
            self.reading = replace(self.reading, **{key: getattr(reading, key) for key in settled})
        self.width, self.height = self.reading.size or shown_size(image, self.reading)

    @property
    def damage(self) -> list[str]:
        return report_damage(self.index, self._faults.copy()) + self._shortfall

    def make(
        self, places: Numbers, new_maker: Callable[[], Maker[Made]]
    ) -> Generator[Made, None, None]:
        runs = split_into_runs(self.index, self.index.shown[places])
        device = self._device_for(runs) if len(places) >= _WORTH_A_TRIAL else None

        @contextmanager
        def open_tools() -> Iterator[tuple[_AnyDecoder, Maker[Made]]]:
            with closing(self._decoder(device)) as decoder:
                yield decoder, new_maker()

        def work(tools: tuple[_AnyDecoder, Maker[Made]], run: Numbers) -> Iterator[Made]:
            decoder, maker = tools
            return (maker(picture.time_s, picture.image) for picture in decoder.pictures(run))

        return work_ahead(
            runs, open_tool=open_tools, work=work, workers=self._threads, limit=_FRAMES_AHEAD
        )

    def pictures(
        self, places: Numbers, reading: Reading, *, most_pixels: float
    ) -> Generator[tuple[float, av.VideoFrame], None, None]:
        decoder = Decoder(
            self.path, self.index, faults=self._faults, strict=False, threads=self._threads
        )
        with closing(decoder):
            decoded = decoder.pictures(self.index.shown[places])
            timed = ((each.time_s, each.image) for each in decoded)
            yield from as_shown(timed, reading, most_pixels=most_pixels)

    def _decoder(self, device: str | None) -> _AnyDecoder:
        software = Decoder(self.path, self.index, faults=self._faults, strict=self._strict)
        if device is None:
            return software
        return HardwareDecoder(self.path, self.index, device=device, software=software)

    def _device_for(self, runs: list[Numbers]) -> str | None:
        """Chips paint over damage in silence, so they get only files with no sign of any."""
        if self.codec not in EXACT_CODECS or not self._strict or self.damage:
            return None
        render = survey_renderer(self.reading).pixels
        return choose_device(self.path, self.index, runs, render=render, threads=self._threads)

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
