"""Drawn videos for tests.

A painter is a function from a time in seconds to an RGB picture. `write_video` films one.
"""

from fractions import Fraction
from functools import lru_cache
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw

_CODECS = {
    ".avi": "mpeg4",
    ".mpg": "mpeg2video",
    ".mxf": "mpeg2video",
    ".webm": "libvpx",
    ".wmv": "wmv2",
}
_QUICK = {
    "libx264": {"preset": "veryfast", "crf": "20"},
    "libx265": {"preset": "ultrafast", "x265-params": "log-level=none:pools=none"},
    "libvpx": {"deadline": "realtime", "cpu-used": "8"},
}
_ROWS, _COLUMNS = 5, 6  # 30 bits of milliseconds
_DARK, _LIGHT = 70, 220  # even the zeros are too bright to pass for a black border
# Each scene's light, paleness and blueness: as far apart as the colours of tissue allow.
_TINTS = [(1, 0.1, 0), (1, 0.65, 0), (0.55, 0.3, 0.7), (0.95, 0.1, 0.75), (0.5, 0.6, 0)]


def write_video(
    path,
    paint,
    *,
    duration_s=4.0,
    fps=25,
    times_s=None,
    start_s=0.0,
    codec=None,
    pix_fmt="yuv420p",
    keyframe_every=None,
    options=None,
    container_format=None,
    container_options=None,
    prepare=None,
):
    """Film `paint` at `fps`, or at exactly `times_s`, and return the path.

    The file's clock begins at `start_s`. `prepare(stream)` may set tags before encoding.
    """
    path, fps = Path(path), Fraction(fps).limit_denominator(1001)
    path.parent.mkdir(parents=True, exist_ok=True)
    codec = codec or _CODECS.get(path.suffix.lower(), "libx264")
    unit = 1 / fps if times_s is None and not start_s else Fraction(1, 90_000)
    if times_s is None:
        times_s = [float(number / fps) for number in range(round(duration_s * fps))]
    with av.open(path, "w", container_format, container_options=container_options) as container:
        stream = container.add_stream(codec, fps, {**_QUICK.get(codec, {}), **(options or {})})
        context = stream.codec_context
        context.height, context.width = paint(0.0).shape[:2]
        context.pix_fmt, context.time_base, context.thread_count = pix_fmt, unit, 1
        if not codec.startswith("libx26"):
            context.bit_rate = int(context.width * context.height * fps)
        if keyframe_every:
            context.gop_size = keyframe_every
        if prepare:
            prepare(stream)
        for time_s in times_s:
            picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(paint(time_s)), "rgb24")
            picture = picture.reformat(
                format=pix_fmt,
                dst_colorspace="ITU709" if context.colorspace == 1 else None,
                dst_color_range="JPEG" if context.color_range == 2 else None,
                threads=1,
            )
            picture.pts, picture.time_base = round((start_s + time_s) / unit), unit
            container.mux(stream.encode(picture))
        container.mux(stream.encode(None))
    return path


def counter(size=(96, 80)):
    """A painter whose squares spell the time in milliseconds."""

    def paint(time_s):
        bits = round(time_s * 1000) >> np.arange(_ROWS * _COLUMNS) & 1
        squares = np.where(bits, _LIGHT, _DARK).astype(np.uint8).reshape(_ROWS, _COLUMNS)
        return np.asarray(Image.fromarray(squares).resize(size, Image.NEAREST).convert("RGB"))

    return paint


def read_counter(picture):
    """The time in seconds spelt by a counter picture: a Frame, a PIL image or RGB pixels."""
    pixels = picture.pixels() if hasattr(picture, "jpeg") else np.asarray(picture)
    grey = Image.fromarray(pixels).convert("L").resize((_COLUMNS * 3, _ROWS * 3), Image.BOX)
    bits = np.asarray(grey)[1::3, 1::3].ravel() > (_DARK + _LIGHT) / 2
    return int(bits @ (1 << np.arange(bits.size))) / 1000


def counter_clip(path, *, size=(96, 80), **settings):
    """A video whose every picture spells its own time. `settings` go to `write_video`."""
    return write_video(path, counter(size), **settings)


def scenes(script, *, scene_s=4.0, seed=0, size=(160, 128)):
    """A painter of textured, drifting scenes, in colours that pass for tissue.

    `script` lists scene numbers, each lasting `scene_s`, or (scene number, seconds) pairs. A scene
    has the same colours and pattern in every video; `seed` changes the view of it and the light.
    """
    script = _timed(script, scene_s)
    ends_s = np.cumsum([seconds for _, seconds in script])
    random = np.random.default_rng(seed)
    phases, light = random.uniform(0, 2 * np.pi, 2), random.uniform(0.85, 1.0)

    def paint(time_s):
        place = min(np.searchsorted(ends_s, time_s + 1e-6, side="right"), len(script) - 1)
        left, top = 48 + 48 * np.sin(phases + np.array([0.31, 0.23]) * time_s)
        view = _backdrop(script[place][0]).resize(
            size, Image.BILINEAR, box=(left, top, left + 160, top + 160)
        )
        return (np.asarray(view) * light).astype(np.uint8)

    return paint


def scenes_clip(path, script=(0, 1, 2), *, scene_s=4.0, seed=0, size=(160, 128), fps=5, **settings):
    """A video of `scenes`, as long as its script. `settings` go to `write_video`."""
    paint = scenes(script, scene_s=scene_s, seed=seed, size=size)
    duration_s = sum(seconds for _, seconds in _timed(script, scene_s))
    return write_video(path, paint, fps=fps, **{"duration_s": duration_s, **settings})


def through_scope(paint, *, size=(320, 180), box=(100, 10, 260, 170), black=0, clock=False):
    """A painter that shows `paint` as a round view in `box`, perhaps with a clock in a corner."""
    left, top, right, bottom = box
    mask = Image.new("L", (right - left, bottom - top))
    ImageDraw.Draw(mask).ellipse((0, 0, mask.width - 1, mask.height - 1), fill=255)

    def framed(time_s):
        screen = Image.new("RGB", size, (black,) * 3)
        screen.paste(Image.fromarray(paint(time_s)).resize(mask.size), (left, top), mask)
        if clock:
            pen = ImageDraw.Draw(screen)
            pen.rectangle((2, 2, 62, 18), fill="navy")
            pen.text((5, 4), f"12:00:{time_s:05.2f}", fill="white")
        return np.asarray(screen)

    return framed


def write_still(path, pixels):
    Image.fromarray(pixels).save(path)
    return Path(path)


def _timed(script, scene_s):
    return [step if isinstance(step, tuple | list) else (step, scene_s) for step in script]


@lru_cache(maxsize=64)
def _backdrop(scene):
    random = np.random.default_rng([scene, 1])

    def blotches(cells):
        noise = random.integers(0, 256, (cells, cells, 3), np.uint8)
        return np.asarray(Image.fromarray(noise).resize((256, 256), Image.BICUBIC)) / 255

    y, x = np.mgrid[:256, :256]
    angle, wavelength = scene * 1.1, 10 + 7 * (scene % 5)
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    waves = np.sin(2 * np.pi * along / wavelength) + scene % 2 * np.sin(2 * np.pi * across / 23)
    pattern = np.where((waves > 0.3)[..., None], *random.uniform(0, 1, (2, 3)))
    mixed = 0.55 * pattern + 0.3 * blotches(5) + 0.15 * blotches(24)
    # Red outweighs green and blue everywhere, as in tissue, so the detector shows every scene.
    light, paleness, blueness = _TINTS[scene % len(_TINTS)]
    red = light * (215 + 40 * mixed[..., 0]) * np.where(waves > 0.3, 1, 0.75)
    green = red * (paleness + 0.15 * mixed[..., 1])
    blue = green + (red - green) * (blueness + 0.2 * mixed[..., 2])
    return Image.fromarray(np.dstack([red, green, blue]).astype(np.uint8))
