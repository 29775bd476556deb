"""Real footage with the truth of each frame, for the out-of-body benchmark."""

import csv
import os
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from trocar import Library
from trocar.library.privacy.out_of_body import evidence
from trocar.privacy import second_vote
from trocar.privacy.cues import ColourMeter
from trocar.privacy.detector import Detector
from trocar.privacy.exemplars import exemplars_from
from trocar.privacy.view import find_view
from trocar.timeline import UNLABELLED, Span, Timeline
from trocar.video import Frame

DATA = Path(os.environ.get("TROCAR_DATA", "."))


@dataclass(frozen=True)
class Scored:
    """A case's cues with the truth of each frame."""

    name: str
    cues: np.ndarray
    times_s: np.ndarray
    duration_s: float
    is_outside: np.ndarray
    is_inside: np.ndarray

    def counts(self, detector):
        stretches = detector.stretches(self.cues, self.times_s, duration_s=self.duration_s)
        return self.tally(np.ravel(stretches).searchsorted(self.times_s, side="right") % 2 == 1)

    def tally(self, hidden):
        """Outside frames hidden, outside frames, inside frames hidden, inside frames."""
        parts = hidden & self.is_outside, self.is_outside, hidden & self.is_inside, self.is_inside
        return np.sum(parts, axis=1)

    def examples(self, *, until_s=np.inf):
        """What a person teaches who corrects every frame up to a time."""
        classes = np.where(self.is_outside, 0, np.where(self.is_inside, 1, UNLABELLED))
        said = Timeline.from_samples(
            self.times_s, classes, labels=["outside", "inside"], end_s=self.duration_s
        )
        untaught = Detector().looks_outside(self.cues)
        return exemplars_from(
            self.cues, self.times_s, said.within(0, until_s), looked_outside=untaught
        )


@cache
def library_of(keep, name):
    sources = {
        "cholec80": [DATA / "cholec80/videos"],
        "patients": [DATA / "actions", *(DATA / "full-rate").glob("*.mp4")],
        "microscope": [DATA.parent / "inputs/video/microscope.mp4"],
        "suturing": [DATA / "suturing/video"],
    }
    library = Library(keep / name)
    library.add(sources[name])
    library.learn_outside()
    return library


def scored_cases(library):
    with (DATA / "cholec80/out_of_body.csv").open() as file:
        rows = list(csv.DictReader(file))
    for case in library.cases():
        files, own = library.store.files(case), (row for row in rows if row["case"] == case.name)
        truth = Timeline(Span(float(r["start_s"]), float(r["end_s"]), r["label"]) for r in own)
        times_s = files.frames.times_s
        classes = truth.sample(times_s, labels=["outside", "unsure"])
        cues = evidence(library.store, files)["cues"]
        yield Scored(case.name, cues, times_s, case.duration_s, classes == 0, classes == UNLABELLED)


def altered(library, case, look, chosen):
    """A case as it is judged when the frames chosen have another look."""
    files, encoder = (
        library.store.files(library.case(case.name)),
        library.store.encoders.stock,
    )
    jpegs, vectors = list(files.frames), second_vote.pooled(files.features(encoder)[:])
    for index in np.flatnonzero(chosen):
        pixels = look(Frame(0, jpegs[index]).pixels().astype(np.float32))
        jpegs[index] = Frame.from_pixels(0, pixels.clip(0, 255).astype(np.uint8)).jpeg
    vectors[chosen] = second_vote.pooled(encoder.encode([jpegs[i] for i in np.flatnonzero(chosen)]))
    cues = ColourMeter(find_view(jpegs)).of_jpegs(jpegs)
    usual = second_vote.usual_views(cues, vectors)
    return replace(case, cues=second_vote.with_vote(cues, vectors, usual))
