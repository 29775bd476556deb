"""Drawn videos that a player shows otherwise than they are stored."""

import struct
from fractions import Fraction

import av
import numpy as np
from PIL import Image

from tests.footage import write_video

TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]])


def tissue(size=(160, 120), seed=0):
    """A painter of drifting blotches that repeat nowhere, in the colours of tissue."""
    noise = np.random.default_rng(seed).integers(0, 256, (24, 32), np.uint8)
    backdrop = Image.fromarray(noise).resize((320, 240), Image.BICUBIC)

    def paint(time_s, disparity=0):
        left = 20 + 3 * time_s % 40 + disparity
        grey = backdrop.resize(size, Image.BILINEAR, box=(left, 20, left + 240, 200))
        return ((0.45 + np.asarray(grey)[..., None] / 470) * (225, 90, 80)).astype(np.uint8)

    return paint


def with_crop(path, paint, *, left=0, top=0, right=0, bottom=0, **settings):
    """A MOV or MKV file whose container crops off so many pixels."""
    height, width = paint(0).shape[:2]
    if path.suffix == ".mkv":  # the crop takes the place of a title
        options = {"container_options": {"write_crc32": "0"}}
        write_video(path, paint, prepare=lambda s: s.metadata.update(title="x" * 13), **options)
        data = path.read_bytes().replace(b"\x53\x6e\x8d" + b"x" * 13, b"")
        edges = zip(b"\xcc\xbb\xdd\xaa", (left, top, right, bottom), strict=True)
        crop = b"".join(bytes([0x54, name, 0x81, by]) for name, by in edges)
        at = data.index(bytes([0xB0, 0x81, width]))
        assert data[at - 2] == 0xE0
        path.write_bytes(data[: at - 1] + bytes([data[at - 1] + 16]) + crop + data[at:])
        return path
    data = bytearray(write_video(path, paint, **settings).read_bytes())
    sides = width - left - right, 1, height - top - bottom, 1, left - right, 2, top - bottom, 2
    place = data.rindex(b"moov")
    for name in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1"):
        place = data.index(name, place)
        (size,) = struct.unpack_from(">I", data, place - 4)
        struct.pack_into(">I", data, place - 4, size + 40)
    data[place + 82 : place + 82] = struct.pack(">I4s8i", 40, b"clap", *sides)
    path.write_bytes(data)
    return path


def with_mirror(path, paint, *, degrees=0, **settings):
    """Stored so that a player, which turns and then mirrors it, shows `paint`."""
    return write_video(
        path,
        lambda time_s: np.rot90(paint(time_s)[:, ::-1], -degrees // 90),
        prepare=lambda stream: stream.set_display_rotation(degrees, hflip=True),
        **settings,
    )


def with_sound_first(path, paint, *, lead_s, duration_s=4, fps=5, start_s=0):
    silent = path.with_name(f"silent-{path.stem}.mkv")
    write_video(silent, paint, duration_s=duration_s, fps=fps, keyframe_every=fps)
    with av.open(silent) as source, av.open(path, "w") as out:
        video = out.add_stream_from_template(source.streams.video[0])
        sound = out.add_stream("aac", 8000, layout="mono")
        silence = np.zeros((1, round(8000 * (lead_s + duration_s))), np.float32)
        samples = av.AudioFrame.from_ndarray(silence, "fltp", "mono")
        samples.sample_rate, samples.time_base, samples.pts = 8000, Fraction(1, 8000), 0
        packets = [*sound.encode(samples), *sound.encode(None)]
        delay = 1024 * (path.suffix != ".mkv")  # the encoder's, which only Matroska states
        for packet in packets:
            packet.pts = packet.dts = packet.pts + delay + round(8000 * start_s)
        for number, packet in enumerate(one for one in source.demux(video=0) if one.size):
            late = round((start_s + lead_s) / packet.time_base)
            packet.pts, packet.dts = packet.pts + late, late + (number - 2) * 1000 // fps
            packet.stream = video
            packets.append(packet)
        out.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    silent.unlink()
    return path


def with_tracks(path, tracks, *, duration_s=4):
    """Each track is a painter, a codec, a rate, and whether it is the default."""
    with av.open(path, "w") as out:
        streams = []
        for paint, codec, fps, is_default in tracks:
            height, width = paint(0).shape[:2]
            layout = "yuvj420p" if codec == "mjpeg" else "yuv420p"
            streams.append(out.add_stream(codec, fps, width=width, height=height, pix_fmt=layout))
            streams[-1].disposition = av.stream.Disposition(int(is_default))
            streams[-1].codec_context.qmax = 12 if codec == "libx264" else 3
        for stream, (paint, _, fps, _) in zip(streams, tracks, strict=True):
            for number in range(duration_s * fps):
                out.mux(stream.encode(av.VideoFrame.from_ndarray(paint(number / fps), "rgb24")))
            out.mux(stream.encode(None))
    return path


def in_hdr(path, paint, *, transfer, duration_s=2, fps=5):
    """`paint` in 10 bits of BT.2100, with its white at 203 nits."""
    with av.open(path, "w") as out:
        height, width = paint(0).shape[:2]
        stream = out.add_stream("libx264", fps, {"crf": "10"}, width=width, height=height)
        codec = stream.codec_context
        codec.pix_fmt, codec.colorspace, codec.color_primaries = "yuv420p10le", 9, 9
        codec.color_trc = {"pq": 16, "hlg": 18}[transfer]
        for number in range(duration_s * fps):
            nits = 203 * (paint(number / fps) / 255) ** 2.4 @ TO_BT2020.T
            if transfer == "pq":
                power = (nits / 1e4) ** (2610 / 16384)
                level = ((3424 + 2413 * 32 * power) / (4096 + 2392 * 32 * power)) ** (2523 / 32)
            else:
                scene = 12 * (nits / 1000) ** (1 / 1.2)
                bright = 0.17883277 * np.log(scene.clip(1) - 0.28466892) + 0.55991073
                level = np.where(scene <= 1, scene**0.5 / 2, bright)
            image = av.VideoFrame.from_ndarray((level * 65535).astype(np.uint16), "rgb48le")
            out.mux(stream.encode(image.reformat(format="yuv420p10le", dst_colorspace="BT2020")))
        out.mux(stream.encode(None))
    return path


def in_stereo(path, paint, packing, *, is_squeezed=False, tag=None, **settings):
    def both(time_s):
        eyes = [paint(time_s), paint(time_s, disparity=7)]
        if packing == "columns":
            return np.stack(eyes, axis=2)[:, ::2].reshape(eyes[0].shape)
        if is_squeezed:
            eyes = [eye[:, ::2] if packing == "side by side" else eye[::2] for eye in eyes]
        if packing == "rows":
            return np.stack(eyes, axis=1).reshape(-1, *eyes[0].shape[1:])
        return np.concatenate(eyes, axis=int(packing == "side by side"))

    def prepare(stream):
        stream.metadata.update({"stereo_mode": tag} if tag else {})

    return write_video(path, both, prepare=prepare, options={"crf": "14"}, **settings)


def changing_shape(path, paints, *, each_s=3, pixel_aspects=(1, 1)):
    """A transport stream that goes on with another size."""
    pieces = []
    for number, (paint, aspect) in enumerate(zip(paints, pixel_aspects, strict=True)):

        def prepare(stream, aspect=aspect):
            stream.codec_context.sample_aspect_ratio = Fraction(aspect)

        settings = {"duration_s": each_s, "fps": 5, "keyframe_every": 5, "prepare": prepare}
        pieces.append(
            write_video(path, paint, start_s=1 + number * each_s, **settings).read_bytes()
        )
    path.write_bytes(b"".join(pieces))
    return path
