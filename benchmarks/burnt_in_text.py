"""Burnt-in text: whether drawn names get out, what is hidden in error, and what looking costs.

    python -m benchmarks.burnt_in_text names [--count 200] [--seed 1]
    python -m benchmarks.burnt_in_text clean
    python -m benchmarks.burnt_in_text speed [--minutes 60]

It needs the public data in $TROCAR_DATA. Names are read back by rapidocr's own pipeline.
"""

import argparse
import io
import os
import tempfile
import time
from collections import Counter
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path

import av
import numpy as np
from PIL import Image

from benchmarks.drawn_names import draw_up, fonts
from tests.footage import write_video
from trocar import Library
from trocar.privacy.frames import mask_of
from trocar.privacy.text import finding
from trocar.video import Recording

DATA = Path(os.environ.get("TROCAR_DATA", "data"))
NAMES_A_CLIP, CLIP_S, FPS = 8, 4, 12.5
LAYOUTS = {
    "scope": (854, 480),
    "full frame": (960, 540),
    "3D": (1280, 480),
    "title card": (720, 576),
    "full frame, 1080p": (1920, 1080),
}


def backdrop(layout, picture):
    size = LAYOUTS[layout]
    if layout == "title card":
        return Image.new("RGB", size, "steelblue")
    if layout == "3D":
        both = Image.new("RGB", size)
        for left in (0, size[0] // 2):
            both.paste(picture.resize((size[0] // 2, size[1])), (left, 0))
        return both
    return picture.resize(size, box=None if layout == "scope" else (230, 130, 620, 350))


def film(path, source, *, layout, names, start_s):
    pictures = Recording(source).pictures(start_s, start_s + CLIP_S)
    pictures = [picture.to_image() for _, picture in pictures]

    def paint(time_s):
        image = backdrop(layout, pictures[int(time_s / CLIP_S * len(pictures))])
        for name in names:
            name.draw(image, time_s)
        return np.asarray(image)

    return write_video(path, paint, duration_s=CLIP_S, fps=FPS, keyframe_every=25)


def decoded(video):
    with av.open(io.BytesIO(video) if isinstance(video, bytes) else video) as container:
        return [picture.to_ndarray(format="rgb24") for picture in container.decode(video=0)]


@cache
def ocr():
    from rapidocr import RapidOCR

    return RapidOCR(
        params={"Global.log_level": "error", "EngineConfig.onnxruntime.intra_op_num_threads": 1}
    )


def patch(name, pixels, time_s, *, margin=0):
    left, top, right, bottom = name.rectangle(time_s) + margin * np.array([-1, -1, 1, 1])
    return pixels[max(top, 0) : bottom, max(left, 0) : max(right, 0)]


def is_legible(name, pixels, time_s):
    """Whether OCR, told where the name is, reads four of its characters in a row."""
    crop = patch(name, pixels, time_s, margin=3)
    if crop.shape[1] < 8 or crop.max() < 30:
        return False
    read = ocr()(np.ascontiguousarray(crop[..., ::-1]), use_det=False, use_cls=False).txts
    read, drawn = "".join(read or ()).casefold(), name.text.casefold()
    return SequenceMatcher(None, read, drawn).find_longest_match().size >= 4


def moments(name, pictures):
    """The pictures that show a name, those in which most of its place is not black first."""
    shown = [
        ((place.max(axis=2) > 30).sum(), name.opacity(number / FPS), number)
        for number, pixels in enumerate(pictures)
        if name.opacity(number / FPS) and (place := patch(name, pixels, number / FPS)).size
    ]
    return [(lit, number) for lit, _, number in sorted(shown, reverse=True)]


def measure_names(folder, *, count, seed):
    library = Library(folder / "library")
    library.init()
    library.set_endoscopic(False)  # so that nothing but the text finder hides a name
    sources, tally = sorted(DATA.glob("full-rate/*.mp4")), Counter()
    for number in range(count // NAMES_A_CLIP):
        random, layout = np.random.default_rng([seed, number]), list(LAYOUTS)[number % len(LAYOUTS)]
        size = LAYOUTS[layout]
        names = draw_up(random, size=size, count=NAMES_A_CLIP, duration_s=CLIP_S, files=fonts())
        source, start_s = sources[number % len(sources)], random.uniform(0, 27)
        path = film(folder / f"{number}.mp4", source, layout=layout, names=names, start_s=start_s)
        library.add(path)
        times_s = library.store.files(library.case(path.stem)).frames.times_s
        small = [library.thumbnail(path.stem, time_s, safe=True) for time_s in times_s]
        area = library.case(path.stem).picture_area
        before, after = decoded(path), decoded(library.clip(path.stem, output=folder).file)
        for name in names:
            worst = moments(name, after)[:3]
            left, top, right, bottom = name.rectangle(0)
            faults = {
                "legible in the clip": any(is_legible(name, after[n], n / FPS) for _, n in worst),
                "over a tenth of its place not black in some picture": (
                    worst[0][0] > 0.1 * (right - left) * (bottom - top)
                ),
                "legible in a thumbnail": any(
                    is_legible(name, unsqueezed(jpeg, area, size), time_s)
                    for jpeg, time_s in zip(small, times_s, strict=True)
                    if name.opacity(time_s)
                ),
            }
            clearest = sorted(moments(name, before), key=lambda m: -name.opacity(m[1] / FPS))[:3]
            tally["drawn"] += 1
            tally["legible before"] += any(
                is_legible(name, before[n], n / FPS) for _, n in clearest
            )
            for fault, is_so in faults.items():
                tally[fault] += bool(is_so)
                if is_so:
                    print(f"clip {number}, {layout}: {fault}: {name.font.size} px", end=" ")
                    print(name.colour, name.style, name.behaviour, name.alphabet, repr(name.text))
    print(dict(tally))


def unsqueezed(jpeg, area, size):
    left, top, right, bottom = np.round(np.multiply(list(area.values()), size * 2)).astype(int)
    whole = Image.new("RGB", size)
    whole.paste(Image.open(io.BytesIO(jpeg)).resize((right - left, bottom - top)), (left, top))
    return np.asarray(whole)


def measure_clean(*, most_s):
    """Instruments' own lettering counts as hidden in error."""
    for pattern in ("full-rate/*", "actions/*/*", "cholec80/videos/*"):
        shares = []
        for path in sorted(DATA.glob(pattern)):
            recording = Recording(path)
            end_s = int(min(recording.duration_s, most_s * max(4 / recording.frame_rate, 1)))
            boxes = finding.survey(recording, reached=lambda time_s: None)
            boxes += finding.look_closely(recording, 0, end_s)
            own = [
                mask_of([b.edges for b in boxes if b.is_during(t, t + 0.01)], 200, 200).mean()
                for t in np.arange(0, end_s, 0.5)
            ]
            shares += own
            if np.mean(own) > 0.01:
                print(f"  {path.name}: {np.mean(own):.1%}")
        print(f"{pattern}: {np.mean(shares):.2%} of the picture, over {len(shares) / 2:.0f} s")


def measure_speed(folder, *, minutes):
    """On 20 s of 1080p at 25 fps with two lines of text and a keyframe every 2 s, looped."""
    size = LAYOUTS["full frame, 1080p"]
    names = draw_up(
        np.random.default_rng(0), size=size, count=8, duration_s=2, behaviours=["steady"]
    )[::7]
    pictures = Recording(DATA / "full-rate" / "video25.mp4").pictures(0, 20)
    held = [(-1, None)]

    def paint(time_s):
        while held[0][0] < time_s - 1e-3:
            held[0] = next(pictures)
        image = held[0][1].to_image(width=size[0], height=size[1])
        for name in names:
            name.draw(image, time_s)
        return np.asarray(image)

    once = write_video(folder / "once.mp4", paint, duration_s=20, keyframe_every=50)
    with av.open(looped := folder / "looped.mp4", "w") as out:
        for loop in range(3 * minutes):
            with av.open(once) as source:
                stream = out.streams[0] if loop else out.add_stream_from_template(source.streams[0])
                for packet in (packet for packet in source.demux() if packet.size):
                    shift = int(20 * loop / packet.time_base)
                    packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                    packet.stream = stream
                    out.mux(packet)
    for what, look in {
        f"survey of {minutes} min": lambda video: finding.survey(video, reached=lambda t: None),
        "close look at 20 s": lambda video: finding.look_closely(video, 0, 20),
    }.items():
        wall_s, cpu_s = time.perf_counter(), time.process_time()
        look(Recording(looped))
        wall_s, cpu_s = time.perf_counter() - wall_s, time.process_time() - cpu_s
        print(f"{what}: {wall_s:.1f} s, {cpu_s:.1f} core-seconds")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["names", "clean", "speed"])
    parser.add_argument("--count", type=int, default=200, help="names")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--most-s", type=int, default=16, help="of each clean recording")
    parser.add_argument("--minutes", type=int, default=60)
    parser.add_argument("--keep", type=Path, help="a new folder to work in, which is not erased")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = asked.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        if asked.what == "names":
            measure_names(folder, count=asked.count, seed=asked.seed)
        elif asked.what == "clean":
            measure_clean(most_s=asked.most_s)
        else:
            measure_speed(folder, minutes=asked.minutes)


if __name__ == "__main__":
    main()
