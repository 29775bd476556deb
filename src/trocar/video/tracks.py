"""Choosing the main one among a file's video tracks."""

from collections.abc import Sequence
from contextlib import suppress

from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from trocar.clock import parse_time
from trocar.errors import UsageError

LARGEST = -1
"""In place of a track's number: the one that a reading `as_stored` takes."""
_STILL_CODECS = ("mjpeg", "png", "bmp")


def moving_tracks(container: InputContainer) -> list[VideoStream]:
    return [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]


def main_track(tracks: Sequence[VideoStream]) -> VideoStream:
    """The one marked as the default, else the largest; but no preview with far fewer pictures."""
    counts = {track.index: _picture_count(track) for track in tracks}
    most = max(counts.values())

    def rank(track: VideoStream) -> tuple[bool, bool, bool, int]:
        count, is_default = counts[track.index], bool(track.disposition & Disposition.default)
        return count >= most / 4, is_default, count >= most * 0.6, pixels(track)

    return max(tracks, key=rank)


def largest_track(tracks: Sequence[VideoStream]) -> VideoStream:
    return max(tracks, key=lambda s: (s.codec_context.name not in _STILL_CODECS, pixels(s)))


def pixels(track: VideoStream) -> int:
    return track.codec_context.width * track.codec_context.height


def _picture_count(track: VideoStream) -> float:
    """Roughly, from the headers. Where they give no length, all tracks count as equally long."""
    if track.frames > 1:
        return track.frames
    duration_s = float((track.duration or 0) * (track.time_base or 0))
    with suppress(UsageError):
        duration_s = duration_s or parse_time(track.metadata.get("DURATION", 0))
    if not duration_s and track.codec_context.name in _STILL_CODECS:
        return 1  # cover art, held as an ordinary track
    rate = min(float(track.average_rate or track.guessed_rate or 25), 120)
    return rate * (duration_s or (track.container.duration or 1e6) / 1e6)  # type: ignore[attr-defined]
