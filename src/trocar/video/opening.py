"""The one place where a recording's bytes are handed to FFmpeg."""

import stat
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO, cast

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer
from av.stream import Discard
from av.video.stream import VideoStream

from trocar.errors import InputError
from trocar.video.dicom import DicomVideo, is_dicom
from trocar.video.tracks import LARGEST, largest_track, main_track, moving_tracks, pixels

# Formats that hold their own pictures. Playlists and scripts, which name other files, are absent.
FORMATS = "mov,matroska,avi,mpeg,mpegts,asf,mxf,flv,ogg,dv,h264,hevc,mpegvideo,m4v"
MAX_PIXELS = 8192 * 8192
_OPTIONS = {
    "format_whitelist": FORMATS,
    "protocol_whitelist": "none",
    # Fill in missing times; read AVI by its index, which keeps times true after damaged bytes.
    "fflags": "+genpts+sortdts",
}
# FFmpeg decodes a picture or more to learn about a stream. These headers make that needless.
_FULL_HEADERS = ("mov,", "matroska,")
_NO_PROBING = {"probesize": "32", "skip_frame": "all"}
# Recorders write tags in any encoding. PyAV 19 accepts that by itself, and has dropped the option.
_ANY_TAGS: dict[str, Any] = (
    {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}
)

# Options are given before the format is known, so some always go unused.
warnings.filterwarnings("ignore", "The demuxer did not use these options", module=__name__)


def open_input(source: str | BinaryIO, **arguments: Any) -> InputContainer:
    """`av.open` for reading, alike in every supported PyAV."""
    container: InputContainer = av.open(source, "r", **arguments, **_ANY_TAGS)
    return container


@contextmanager
def open_video(
    path: Path, *, known_format: str = "", track: int | None = None, device: str | None = None
) -> Iterator[tuple[InputContainer, VideoStream]]:
    """The file's container and its main picture stream or the given `track`, closed on leaving.

    `known_format`, from an earlier opening, makes this one quicker. `device` is FFmpeg's name for
    a hardware decoder.
    """
    hwaccel = HWAccel(device, allow_software_fallback=False) if device else None
    options = _NO_PROBING if known_format.startswith(_FULL_HEADERS) else {}
    with ExitStack() as stack:
        try:
            file = stack.enter_context(open_bytes(path))
            # A bare stream has no clock of its own. Other formats ignore the option.
            stated_rate = getattr(file, "frame_rate", None)
            reading = _OPTIONS | ({"framerate": str(stated_rate)} if stated_rate else {})
            try:
                container = open_input(
                    file, options=options, container_options=reading, hwaccel=hwaccel
                )
            except av.FFmpegError as error:
                raise InputError(f"{path}: {_why_unreadable(file)}") from error
        except OSError as error:
            raise InputError(f"{path}: cannot be read: {error.strerror}") from error
        stack.enter_context(container)
        yield container, picture_stream(container, name=str(path), track=track)


def picture_stream(
    container: InputContainer, *, name: str, track: int | None = None
) -> VideoStream:
    """The main track, unless another is asked for. The other streams are switched off."""
    moving = moving_tracks(container)
    if not moving:
        raise InputError(f"{name}: holds {'sound only' if container.streams.audio else 'no video'}")
    decodable = [stream for stream in moving if stream.codec_context is not None]
    if not decodable:
        raise InputError(f"{name}: its video is in a codec that cannot be decoded")
    if track == LARGEST:
        chosen = largest_track(decodable)
    else:
        chosen = main_track([s for s in decodable if s.index == track] or decodable)
    if pixels(chosen) > MAX_PIXELS:
        codec = chosen.codec_context
        raise InputError(f"{name}: {codec.width}x{codec.height} is past the limit of 8192x8192")
    for stream in container.streams:
        if stream is not chosen:
            stream.discard = Discard.all
    return chosen


def open_bytes(path: Path) -> BinaryIO:
    """The file, or of a DICOM file the video inside."""
    status = path.stat()
    if stat.S_ISDIR(status.st_mode):
        next(path.iterdir(), None)  # raises if the folder may not be read
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{path}: is not a file")
    if not status.st_size:
        raise InputError(f"{path}: the file is empty")
    return cast(BinaryIO, DicomVideo(path)) if is_dicom(path) else path.open("rb", buffering=0)


def _why_unreadable(file: BinaryIO) -> str:
    file.seek(0)
    head = file.read(16)
    if head[4:8] in (b"ftyp", b"mdat", b"wide"):
        return "the MP4 has no readable index (the recorder lost power, or the copy is unfinished)"
    if head.lstrip().startswith((b"#EXTM3U", b"ffconcat")):
        return "is a playlist, not a recording; name the files that it lists"
    return "is not a video in a known format, or its start is damaged"
