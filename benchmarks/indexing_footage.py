"""Long recordings in a recorder's formats, made from the short real clips in $TROCAR_DATA."""

import itertools
import math
import os
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from trocar.files import atomically
from trocar.video.tone_mapping import HLG

RATE = 25
SECONDS_A_CLIP = 10
_BT2020 = 9
_DISPARITY = 16  # pixels


@dataclass(frozen=True)
class Format:
    description: str
    size: tuple[int, int]
    codec: str
    bit_rate: int
    options: dict[str, str] = field(default_factory=dict)
    suffix: str = ".mp4"
    seconds_a_clip: int = SECONDS_A_CLIP
    minutes: float = 10
    file_s: int | None = None  # cut into a folder of files this long
    is_hdr: bool = False
    is_3d: bool = False


_RECORDER = {"preset": "veryfast", "g": "25", "bf": "0", "sc_threshold": "0"}
_HD = (1920, 1080)
FORMATS = {
    "1080p": Format("1080p H.264, a keyframe a second", _HD, "libx264", 10_000_000, _RECORDER),
    "480p": Format("480p H.264, x264's defaults", (854, 480), "libx264", 3_000_000),
    "hevc": Format(
        "1080p HEVC, a keyframe every 2 s",
        _HD,
        "libx265",
        6_000_000,
        {"preset": "ultrafast", "x265-params": "keyint=50:open-gop=0:log-level=none"},
        seconds_a_clip=2,
    ),
    "hdr": Format(
        "1080p 10-bit HEVC in HLG, a keyframe a second",
        _HD,
        "libx265",
        8_000_000,
        {"preset": "ultrafast", "x265-params": "keyint=25:open-gop=0:log-level=none"},
        seconds_a_clip=2,
        is_hdr=True,
    ),
    "3d": Format(
        "1080p H.264 with two eyes side by side, a keyframe a second",
        _HD,
        "libx264",
        10_000_000,
        _RECORDER,
        seconds_a_clip=2,
        is_3d=True,
    ),
    "mpeg2": Format(
        "576p MPEG-2", (720, 576), "mpeg2video", 6_000_000, {"g": "12", "bf": "2"}, ".mpg"
    ),
    "4k": Format(
        "4K H.264, a keyframe a second",
        (3840, 2160),
        "libx264",
        40_000_000,
        _RECORDER,
        seconds_a_clip=1,
    ),
    "interlaced": Format(
        "1080i H.264 in a transport stream",
        _HD,
        "libx264",
        12_000_000,
        {**_RECORDER, "bf": "2", "flags": "+ildct+ilme"},
        ".ts",
        seconds_a_clip=2,
    ),
    "clips": Format(
        "Five-second clips of 480p H.264, x264's defaults",
        (854, 480),
        "libx264",
        1_500_000,
        {"g": "125", "sc_threshold": "0"},
        minutes=2000 * 5 / 60,
        file_s=5,
    ),
    "long": Format(
        "720p H.264, a keyframe a second", (1280, 720), "libx264", 1_500_000, _RECORDER, minutes=600
    ),
}


def footage(name: str, minutes: float, folder: Path) -> Path:
    """A recording or a folder of at least this length, kept in `folder` for the next run."""
    kind = FORMATS[name]
    seed = folder / f"{name}-seed.mp4"
    suffix = "" if kind.file_s else kind.suffix
    looped, unfinished = folder / f"{name}-{minutes:.0f}min{suffix}", folder / f"unfinished{suffix}"
    folder.mkdir(parents=True, exist_ok=True)
    if not seed.exists():
        with atomically(seed) as draft:
            _encode(kind, draft)
    if not looped.exists():
        (_cut if kind.file_s else _loop)(seed, unfinished, kind, duration_s=minutes * 60)
        unfinished.replace(looped)
    return looped


def _encode(kind: Format, path: Path) -> None:
    clips = sorted(Path(os.environ["TROCAR_DATA"], "full-rate").glob("*.mp4"))
    with av.open(path, "w", "mp4") as out:
        stream = out.add_stream(kind.codec, RATE, dict(kind.options))
        (stream.width, stream.height), stream.bit_rate = kind.size, kind.bit_rate
        stream.codec_context.thread_type = (
            "FRAME"  # one slice a picture, as the x264 command writes
        )
        if kind.is_hdr:  # only tagged so, which costs a reader the same as true HDR
            codec = stream.codec_context
            codec.pix_fmt, codec.color_trc = "yuv420p10le", HLG
            codec.color_primaries = codec.colorspace = _BT2020
        numbers = itertools.count()
        for clip in clips:
            with av.open(clip) as source:
                for image in itertools.islice(source.decode(video=0), kind.seconds_a_clip * RATE):
                    shown = _side_by_side(image) if kind.is_3d else image
                    scaled = shown.reformat(*kind.size, stream.pix_fmt, interpolation="BICUBIC")
                    scaled.pts, scaled.time_base, scaled.pict_type = (
                        next(numbers),
                        Fraction(1, RATE),
                        0,
                    )
                    out.mux(stream.encode(scaled))
        out.mux(stream.encode(None))


def _side_by_side(image: av.VideoFrame) -> av.VideoFrame:
    pixels = image.to_ndarray(format="rgb24")
    eyes = pixels[:, :-_DISPARITY], pixels[:, _DISPARITY:]
    return av.VideoFrame.from_ndarray(np.hstack(eyes), "rgb24")


def _loop(seed: Path, path: Path, kind: Format, *, duration_s: float) -> None:
    with av.open(seed) as source:
        packets = [packet for packet in source.demux(video=0) if packet.size]
        _write(path, packets, repeats=math.ceil(duration_s * RATE / len(packets)))


def _cut(seed: Path, folder: Path, kind: Format, *, duration_s: float) -> None:
    folder.mkdir(exist_ok=True)
    with av.open(seed) as source:
        packets, size = [p for p in source.demux(video=0) if p.size], kind.file_s * RATE
        for number in range(round(duration_s / kind.file_s)):
            first = number % (len(packets) // size) * size
            _write(folder / f"clip{number}{kind.suffix}", packets[first : first + size], repeats=1)


def _write(path: Path, packets: list[av.Packet], *, repeats: int) -> None:
    stream = packets[0].stream
    step = round(1 / (RATE * stream.time_base))
    with av.open(path, "w") as out:
        out.metadata["title"] = path.name  # or copies would be known as one recording
        copy = out.add_stream_from_template(stream)
        for repeat in range(repeats):
            shift = repeat * len(packets) * step - packets[0].pts
            for old in packets:
                packet = av.Packet(bytes(old))
                packet.stream, packet.time_base, packet.duration = copy, stream.time_base, step
                packet.pts, packet.dts = old.pts + shift, old.dts + shift
                packet.is_keyframe = old.is_keyframe
                out.mux(packet)
