"""What a file's tags say about showing it: its clock, crop, mirror, turn, eyes and colours."""

import struct
from dataclasses import replace
from typing import Any

import av
from av.container import InputContainer
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

from trocar.video.reading import WHOLE, Edges, Reading, Size, Stereo
from trocar.video.timestamps import LONGEST_PAUSE_S, WITH_CLOCK_RESETS
from trocar.video.tone_mapping import HDR_TRANSFERS
from trocar.video.tracks import largest_track, moving_tracks

_SHORTEST_LEAD_S = 0.1  # less is only the delay of a codec
_LONGEST_LEAD_S = 12 * 3600
_PACKINGS: dict[int, Stereo] = {
    1: "side by side",
    2: "top and bottom",
    5: "side by side",
    6: "rows",
    7: "columns",
}


class PixelAspects:
    """Notes on each picture the pixel aspect of its codec, which PyAV's pictures do not give."""

    _aspect: float | None = None

    def note(self, image: av.VideoFrame, codec: VideoCodecContext) -> av.VideoFrame:
        # It changes only at a keyframe, and the codec knows of that a picture or two early.
        if image.key_frame or self._aspect is None:
            self._aspect = float(codec.sample_aspect_ratio or 1)
        if self._aspect != 1:
            image.opaque = [self._aspect]  # PyAV may keep it by identity, so each has its own
        return image


def pixel_aspect(image: av.VideoFrame) -> float:
    noted: Any = image.opaque
    return float(noted[0]) if noted else 1.0


def shown_size(image: av.VideoFrame, reading: Reading) -> Size:
    return reading.shown_size(image.width, image.height, pixel_aspect(image))


def sound_lead_s(container: InputContainer, *, first_picture_s: float) -> float:
    """How long sound plays before the first picture. Players count from whichever comes first."""
    starts_s = [
        float(sound.start_time * sound.time_base)
        for sound in container.streams.audio
        if sound.start_time is not None and sound.time_base
    ]
    lead_s = round(first_picture_s - min(starts_s, default=first_picture_s), 6)
    longest_s = LONGEST_PAUSE_S if container.format.name in WITH_CLOCK_RESETS else _LONGEST_LEAD_S
    return lead_s if _SHORTEST_LEAD_S <= lead_s <= longest_s else 0.0


def largest_track_s(container: InputContainer, stream: VideoStream) -> float | None:
    """How much later than this track the largest one starts; None if this is the largest."""
    largest = largest_track([s for s in moving_tracks(container) if s.codec_context is not None])
    own_s, other_s = (float((s.start_time or 0) * (s.time_base or 0)) for s in (stream, largest))
    return None if largest.index == stream.index else round(other_s - own_s, 6)


def tagged_reading(
    first: av.VideoFrame, *, container_aspect: float, crop: Edges = WHOLE, as_stored: bool = False
) -> Reading:
    """From a file's first picture, which bears its container's tags too. It has no size yet."""
    turns = round(first.rotation / 90) % 4
    reading = Reading(turns=turns, pixel_aspects=(pixel_aspect(first), container_aspect))
    if as_stored:
        return replace(reading, as_stored=True)
    side_data: Any = first.side_data
    if matrix := side_data.get("DISPLAYMATRIX"):
        a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
        if a * d < b * c:  # FFmpeg's angle takes a mirror for half a turn
            reading = replace(reading, is_mirrored=True, turns=(turns + 2) % 4)
    if packing := side_data.get("STEREO3D"):
        (kind,) = struct.unpack_from("i", bytes(packing))
        reading = replace(reading, stereo=_PACKINGS.get(kind, ""))
    if first.color_trc in HDR_TRANSFERS:
        reading = replace(reading, hdr=(int(first.color_trc), int(first.color_primaries)))
    return replace(reading, crop=crop)
