"""Opening what `follow` follows: a file, a capture device or a stream address."""

import errno
import os
import re
import ssl
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self
from urllib.parse import parse_qsl

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from trocar.errors import InputError, UsageError
from trocar.video.container_crop import container_crop
from trocar.video.opening import FORMATS, open_bytes, open_input, open_video, picture_stream
from trocar.video.reading import WHOLE, Edges

_SCHEMES = ("http", "https", "rtmp", "rtmps", "rtp", "rtsp", "rtsps", "tcp", "udp")
_TLS_SCHEMES = ("https:", "rtmps:", "rtsps:")
_DEVICE_SYSTEMS = ("v4l2", "avfoundation", "dshow")
_DEVICE_SETTINGS = ("framerate", "video_size", "pixel_format", "input_format")
# On macOS a device opens only at exactly one of its own rates, and FFmpeg does not choose one.
_USUAL_RATES = ("30", "25", "30000/1001", "60", "50", "60000/1001", "24", "15")
_DEBIAN_AUTHORITIES = Path("/etc/ssl/certs/ca-certificates.crt")
_STREAM_OPTIONS = {
    # Neither list lets a server point at a local file or hand over a playlist.
    "protocol_whitelist": ",".join([*_SCHEMES, "tls"]),
    "format_whitelist": f"{FORMATS},rtsp,rtp,mpjpeg",
    "analyzeduration": "500000",
    "tls_verify": "1",
    # Firewalls drop the UDP that RTSP uses by default. A server with no TCP is still asked for it.
    "rtsp_flags": "prefer_tcp",
    "allowed_media_types": "video",
}
_OPEN_TIMEOUT_S = 10.0
SILENCE_S = 5.0


@dataclass(frozen=True)
class LiveSource:
    kind: Literal["file", "device", "stream"]
    address: str
    device_system: str | None = None
    device_settings: dict[str, str] = field(default_factory=dict)
    track: int | None = None
    """Of a file, if not its main one."""

    @classmethod
    def parse(cls, source: str) -> Self:
        if match := re.match(r"(\w{2,})://", source):
            if match[1] not in _SCHEMES:
                raise UsageError(f"cannot follow {match[0]} addresses; use {', '.join(_SCHEMES)}")
            return cls("stream", source)
        system, _, device = source.partition(":")
        if system in _DEVICE_SYSTEMS and device:
            return cls._device(device, system)
        if source.startswith(("/dev/video", "/dev/v4l/")):
            return cls._device(source, "v4l2")
        return cls("file", source)

    @classmethod
    def _device(cls, text: str, system: str) -> Self:
        """From `NAME` or `NAME?framerate=25&...`. A name on Windows may hold a `?` of its own."""
        name, *query = re.split(r"\?(?=\w+=)", text, maxsplit=1)
        settings = dict(parse_qsl("".join(query)))
        if unknown := [key for key in settings if key not in _DEVICE_SETTINGS]:
            raise UsageError(
                f"a device has no setting {unknown[0]!r}; use {', '.join(_DEVICE_SETTINGS)}"
            )
        return cls("device", name, system, settings)

    def __str__(self) -> str:
        """For messages: without the password or token that a camera's address often holds."""
        if self.kind != "stream":
            return self.address
        return re.sub(r"(?<=://).*@", "", self.address).partition("?")[0]

    @contextmanager
    def open(self) -> Iterator[tuple[InputContainer, VideoStream]]:
        if self.kind == "file":
            with open_video(Path(self.address), track=self.track) as opened:
                yield opened
            return
        with self._connect() as container:
            yield container, picture_stream(container, name=str(self))

    def crop(self, container: InputContainer, stream: VideoStream) -> Edges:
        """What its container keeps of the picture."""
        if self.kind != "file":
            return WHOLE
        with open_bytes(Path(self.address)) as file:
            return container_crop(container, stream, file)

    def _connect(self) -> InputContainer:
        if self.device_system and not _has_input_format(self.device_system):
            raise UsageError(f"{self.device_system} devices do not exist on this system")
        for options in self._options_to_try():
            try:
                return open_input(
                    self.address,
                    format=self.device_system,
                    container_options=options,
                    timeout=(_OPEN_TIMEOUT_S, SILENCE_S),
                )
            except av.FFmpegError as error:
                cause = self._explain(error)
        raise InputError(f"{self}: cannot be opened: {cause}")

    def _options_to_try(self) -> list[dict[str, str]]:
        if self.kind == "stream":
            return [_STREAM_OPTIONS | _authorities()]
        if self.device_system == "avfoundation" and "framerate" not in self.device_settings:
            return [self.device_settings | {"framerate": rate} for rate in _USUAL_RATES]
        return [self.device_settings]

    def _explain(self, error: av.FFmpegError) -> str:
        if isinstance(error, av.ExitError):
            return "no answer in time"
        # FFmpeg gives no more than "Input/output error" for either of these.
        if error.errno == errno.EIO and self.address.startswith(_TLS_SCHEMES):
            return (
                "no secure connection. Its certificate must be for this address, and from an "
                "authority that this computer trusts or that the file SSL_CERT_FILE holds"
            )
        if error.errno == errno.EIO and self.kind == "device":
            return (
                "it is absent, in use or not allowed, or it needs other settings, "
                "as in DEVICE?framerate=25&video_size=1920x1080"
            )
        return str(error.strerror)


def _has_input_format(name: str) -> bool:
    """FFmpeg lists a format under all its names at once, as in "video4linux2,v4l2"."""
    return any(name in names.split(",") for names in av.formats_available)


def _authorities() -> dict[str, str]:
    """The option that names the trusted certificates. Windows and macOS have stores of their own.

    On Linux, PyAV's wheels look only where Red Hat keeps them.
    """
    file = os.environ.get("SSL_CERT_FILE")
    if not file and sys.platform == "linux":
        is_debian = _DEBIAN_AUTHORITIES.is_file()
        file = str(_DEBIAN_AUTHORITIES) if is_debian else ssl.get_default_verify_paths().cafile
    return {"ca_file": file} if file else {}
