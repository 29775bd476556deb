"""The part of the out-of-body benchmark that hides views between two stored frames."""

import tempfile
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks.out_of_body_footage import library_of, scored_cases
from tests.footage import write_video
from trocar import Library

NAME = "DOE, Jane"


def is_glimpse(time_s):
    return 1.3 <= time_s % 3 < 1.7


def on_screen(picture):
    """As a recorder shows it, with a name that runs from the border into the black corner."""
    screen = Image.new("RGB", (480, 270))
    screen.paste(picture.resize((384, 270)), (80, 0))
    ImageDraw.Draw(screen).text((6, 2), NAME, "white", ImageFont.load_default(18))
    return np.asarray(screen)


def glimpses(keep):
    """Every outside frame, shown for 0.4 s between two samples of its own operation."""
    source, blank, shown, lettering, tags = library_of(keep, "cholec80"), 0, 0, 0, 0
    for case in scored_cases(source):
        frames = source.store.files(source.case(case.name)).frames
        with av.open(source.recordings(case.name)[0]) as video:
            pictures = [frame.to_image() for frame in video.decode(video=0)]
        assert len(pictures) == len(frames)
        outside = [on_screen(pictures[index]) for index in np.flatnonzero(case.is_outside)]
        inside = on_screen(pictures[len(pictures) // 3])

        def paint(time_s, outside=outside, inside=inside):
            return outside[int(time_s / 3)] if is_glimpse(time_s) else inside

        with tempfile.TemporaryDirectory() as scratch:
            path = write_video(
                Path(scratch, "theatre.mp4"),
                paint,
                duration_s=3 * len(outside),
                keyframe_every=25,
                options={"sc_threshold": "0"},
                prepare=lambda stream: stream.container.metadata.update(title=NAME),
            )
            library = Library(Path(scratch, "library"))
            library.add(path)
            sampled_s = library.store.files(library.case("theatre")).frames.times_s
            assert not any(map(is_glimpse, sampled_s))
            file, brightest = library.clip("theatre", output=scratch).file, np.zeros(len(outside))
            with av.open(file) as video:
                for frame in video.decode(video=0):
                    pixels = frame.to_ndarray(format="gray")
                    lettering = max(lettering, pixels[:22, :95].max())
                    if is_glimpse(frame.time):
                        number = int(frame.time / 3)
                        brightest[number] = max(brightest[number], pixels.max())
            blank, shown = blank + (brightest <= 8).sum(), shown + len(outside)
            tags += NAME.encode() in file.read_bytes()
    print(f"{blank} of {shown} glimpses blank; brightest pixel under the name {lettering} of 255")
    print(f"exports with the name in their bytes: {tags}")
