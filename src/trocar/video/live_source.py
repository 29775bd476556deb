"""Opening what `follow` follows: a file, a capture device or a stream address."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from trocar.errors import InputError, UsageError
from trocar.video.opening import FORMATS, open_video, picture_stream

_SCHEMES = ("http", "https", "rtmp", "rtmps", "rtp", "rtsp", "rtsps", "tcp", "udp")
_DEVICE_SYSTEMS = ("v4l2", "avfoundation", "dshow")
_STREAM_OPTIONS = {
    # Neither list lets a server point at a local file or hand over a playlist.
    "protocol_whitelist": ",".join([*_SCHEMES, "tls"]),
    "format_whitelist": f"{FORMATS},rtsp,rtp,mpjpeg",
    "analyzeduration": "500000",
    "tls_verify": "1",
}
_OPEN_TIMEOUT_S = 10.0
_SILENCE_S = 5.0


@dataclass(frozen=True)
class LiveSource:
    kind: Literal["file", "device", "stream"]
    address: str
    device_system: str | None = None

    @classmethod
    def parse(cls, source: str) -> Self:
        if match := re.match(r"(\w{2,})://", source):
            if match[1] not in _SCHEMES:
                raise UsageError(f"cannot follow {match[0]} addresses; use {', '.join(_SCHEMES)}")
            return cls("stream", source)
        system, _, device = source.partition(":")
        if system in _DEVICE_SYSTEMS and device:
            return cls("device", device, system)
        if source.startswith(("/dev/video", "/dev/v4l/")):
            return cls("device", source, "v4l2")
        return cls("file", source)

    def __str__(self) -> str:
        """For messages: without the password or token that a camera's address often holds."""
        if self.kind != "stream":
            return self.address
        return re.sub(r"(?<=://).*@", "", self.address).partition("?")[0]

    @contextmanager
    def open(self) -> Iterator[tuple[InputContainer, VideoStream]]:
        if self.kind == "file":
            with open_video(Path(self.address)) as opened:
                yield opened
            return
        if self.device_system and self.device_system not in av.formats_available:
            raise UsageError(f"{self.device_system} devices do not exist on this system")
        try:
            container = av.open(
                self.address,
                "r",
                self.device_system,
                container_options=_STREAM_OPTIONS if self.kind == "stream" else {},
                timeout=(_OPEN_TIMEOUT_S, _SILENCE_S),
                metadata_errors="ignore",
            )
        except av.FFmpegError as error:
            cause = "no answer in time" if isinstance(error, av.ExitError) else error.strerror
            raise InputError(f"{self}: cannot be opened: {cause}") from None
        with container:
            yield container, picture_stream(container, name=str(self))
