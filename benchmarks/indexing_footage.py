"""Long recordings in a recorder's formats, made from the short real clips in $TROCAR_DATA."""

import itertools
import os
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

import av

RATE = 25
SECONDS_A_CLIP = 10


@dataclass(frozen=True)
class Format:
    description: str
    size: tuple[int, int]
    codec: str
    bit_rate: int
    options: dict[str, str] = field(default_factory=dict)
    suffix: str = ".mp4"
    seconds_a_clip: int = SECONDS_A_CLIP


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
}


def footage(name: str, minutes: float, folder: Path) -> Path:
    """A recording of at least this length, kept in `folder` for the next run."""
    suffix = FORMATS[name].suffix
    seed, looped = folder / f"{name}-seed.mp4", folder / f"{name}-{minutes:g}min{suffix}"
    unfinished = folder / f"unfinished{suffix}"
    folder.mkdir(parents=True, exist_ok=True)
    if not seed.exists():
        _encode(FORMATS[name], unfinished)
        unfinished.replace(seed)
    if not looped.exists():
        _loop(seed, unfinished, duration_s=minutes * 60)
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
        numbers = itertools.count()
        for clip in clips:
            with av.open(clip) as source:
                for image in itertools.islice(source.decode(video=0), kind.seconds_a_clip * RATE):
                    scaled = image.reformat(*kind.size, interpolation="BICUBIC")
                    scaled.pts, scaled.time_base, scaled.pict_type = (
                        next(numbers),
                        Fraction(1, RATE),
                        0,
                    )
                    out.mux(stream.encode(scaled))
        out.mux(stream.encode(None))


def _loop(seed: Path, path: Path, *, duration_s: float) -> None:
    with av.open(seed) as source, av.open(path, "w") as out:
        stream = source.streams.video[0]
        copy = out.add_stream_from_template(stream)
        packets = [(bytes(p), p.pts, p.dts, p.is_keyframe) for p in source.demux(stream) if p.size]
        step = round(1 / (RATE * stream.time_base))
        for shift in range(0, round(duration_s / stream.time_base), len(packets) * step):
            for content, pts, dts, is_keyframe in packets:
                packet = av.Packet(content)
                packet.stream, packet.time_base, packet.duration = copy, stream.time_base, step
                packet.pts, packet.dts, packet.is_keyframe = pts + shift, dts + shift, is_keyframe
                out.mux(packet)
