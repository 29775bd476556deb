"""Photographs of people, cut into real operations and laid over them, read back from exports.

    python -m benchmarks.people PHOTOGRAPH...

Reads $TROCAR_DATA.
"""

import argparse
import os
import tempfile
from itertools import islice, product
from pathlib import Path

import av
import numpy as np
from PIL import Image

from tests.footage import write_video
from trocar import Library

WIDTH, HEIGHT, FPS, DURATION_S = 480, 270, 5, 10
LIGHTS = ((1, 1, 1), (1.2, 0.95, 0.7))
CUTS = ((3, 6), (4.2, 4.8), (0, DURATION_S))  # the second falls between two stored frames


def operations():
    for path in sorted(Path(os.environ["TROCAR_DATA"], "full-rate").glob("*.mp4")):
        with av.open(path) as video:
            frames = islice(video.decode(video=0), 0, 25 * DURATION_S, 25 // FPS)
            yield [f.to_ndarray(width=WIDTH, height=HEIGHT, format="rgb24") for f in frames]


def exported(library, scratch, tissue, photograph, *, during, place):
    """The brightest colour of each pixel of each picture; all black if the case is withheld."""
    left, top, right, bottom = place
    shown = np.asarray(photograph.resize((right - left, bottom - top)))

    def paint(time_s):
        pixels = tissue[round(time_s * FPS)].copy()
        if during[0] <= time_s + 1e-6 < during[1]:
            pixels[top:bottom, left:right] = shown
        return pixels

    path = Path(scratch, f"case{len(library.cases())}.mp4")
    (outcome,) = library.add(write_video(path, paint, duration_s=DURATION_S, fps=FPS))
    if library.privacy(outcome.case).is_withheld:
        return np.zeros((DURATION_S * FPS, HEIGHT, WIDTH))
    with av.open(
        library.clip(outcome.case, output=Path(scratch, "clips", path.name)).file
    ) as video:
        return np.array([f.to_ndarray(format="rgb24").max(axis=2) for f in video.decode(video=0)])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photographs", nargs="+", type=Path)
    paths, tissues, chance = (
        parser.parse_args().photographs,
        list(operations()),
        np.random.default_rng(0),
    )
    cuts, insets, tissue_shown = [], [], []
    with tempfile.TemporaryDirectory() as scratch:
        library = Library(Path(scratch, "library"))
        Path(scratch, "clips").mkdir()
        for number, (path, light) in enumerate(product(paths, LIGHTS)):
            lit = np.asarray(Image.open(path).convert("RGB")) * np.array(light)
            photograph, tissue = (
                Image.fromarray(lit.clip(0, 255).astype(np.uint8)),
                tissues[number % len(tissues)],
            )
            for during in CUTS:
                whole = (0, 0, WIDTH, HEIGHT)
                seen = exported(library, scratch, tissue, photograph, during=during, place=whole)
                cuts.append(seen[round(during[0] * FPS) : round(during[1] * FPS)].max() <= 24)
            for during in (0, DURATION_S), (3, 8):
                width, margin = round(WIDTH * chance.uniform(0.2, 0.35)), chance.choice([0, 8, 20])
                height = width * 2 // 3
                left = chance.choice([margin, WIDTH - width - margin])
                top = chance.choice([margin, HEIGHT - height - margin])
                place = (left, top, left + width, top + height)
                seen = exported(library, scratch, tissue, photograph, during=during, place=place)
                seen = seen[during[0] * FPS : during[1] * FPS]
                insets.append((seen[:, top : top + height, left : left + width] > 24).mean() < 0.01)
                tissue_shown.append((seen[:, 110:160, 200:280] > 24).mean() > 0.5)
            found = np.array([*cuts[-3:], *insets[-2:], *tissue_shown[-2:]], int)
            print(path.name, light, "cuts", found[:3], "insets", found[3:5], "tissue", found[5:])
    print(f"Cut in: {sum(cuts)} of {len(cuts)} hidden")
    print(f"Insets: {sum(insets)} of {len(insets)} hidden; tissue shown in {sum(tissue_shown)}")


if __name__ == "__main__":
    main()
