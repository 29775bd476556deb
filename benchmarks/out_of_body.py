"""How much of what is outside the patient is hidden, and how much else.

    python -m benchmarks.out_of_body                    # every part
    python -m benchmarks.out_of_body operations glimpses

Reads $TROCAR_DATA. Libraries are kept in --keep for the next run.
"""

import argparse
import tempfile
from dataclasses import replace
from itertools import product
from pathlib import Path

import av
import numpy as np

from benchmarks.out_of_body_footage import altered, library_of, scored_cases
from benchmarks.out_of_body_glimpses import glimpses
from trocar.library.privacy.insets import insets_of
from trocar.privacy.cues import PALETTE, VOTED
from trocar.privacy.detector import Detector
from trocar.privacy.exemplars import Exemplars, exemplars_from
from trocar.timeline import Span, Timeline

GRID = list(product((0.7, 0.75, 0.8, 0.83, 0.86, 0.9), (0.7, 0.75, 0.8)))
# A third of what is allowed: the rest is room for cameras that look different.
FALSE_ALARM_BUDGET = 0.01


def choose(cases):
    """Within the budget, the settings that miss least, and of those the ones that hide most."""

    def merit(detector):
        found, _, alarms, inside = sum(case.counts(detector) for case in cases)
        within = alarms <= FALSE_ALARM_BUDGET * inside
        return within, found, detector.strange_below, detector.usual_from

    return max((Detector(strange_below=a, usual_from=b) for a, b in GRID), key=merit)


def describe(counts):
    found, outside, alarms, inside = counts
    missed = f"outside hidden {found}/{outside} ({found / outside:.1%}), " if outside else ""
    return f"{missed}inside hidden {alarms}/{inside} ({alarms / max(inside, 1):.2%})"


def operations(keep):
    cases, total = list(scored_cases(library_of(keep, "cholec80"))), 0
    for case in cases:
        detector = choose([other for other in cases if other is not case])
        total += (counts := case.counts(detector))
        print(case.name, detector.strange_below, detector.usual_from, describe(counts))
    print("Each left out in turn:", describe(total))
    chosen = choose(cases)
    print("Chosen on all five:", chosen.strange_below, chosen.usual_from)
    print("As shipped:", describe(sum(case.counts(Detector()) for case in cases)))
    alone = np.concatenate([Detector().looks_outside(c.cues[c.is_outside]) for c in cases])
    print(f"Each picture alone: outside hidden {alone.sum()}/{len(alone)}")


def exports(keep):
    """The five operations exported whole, and scored by which pictures of the files are black."""
    library, total = library_of(keep, "cholec80"), 0
    with tempfile.TemporaryDirectory() as scratch:
        for case in scored_cases(library):
            with av.open(library.clip(case.name, output=scratch).file) as video:
                pictures = (frame.to_ndarray(format="gray") for frame in video.decode(video=0))
                total += case.tally(np.array([pixels.max() <= 8 for pixels in pictures]))
    print(describe(total))


def cameras(keep):
    """The same five operations, as other cameras might have shown them."""
    library = library_of(keep, "cholec80")
    looks = {
        "warmer": lambda pixels: pixels * (1.2, 1, 0.8),
        "cooler": lambda pixels: pixels * (0.9, 1, 1.1),
    }
    for name, look in looks.items():
        total = 0
        for case in scored_cases(library):
            everywhere = np.ones(len(case.times_s), bool)
            total += altered(library, case, look, everywhere).counts(Detector())
        print(f"{name}: {describe(total)}")


def warm(keep):
    """Only the outside frames are recoloured, as the theatre's lamps would."""
    library = library_of(keep, "cholec80")
    for gains in ((1.15, 1, 0.8), (1.3, 0.95, 0.7), (1.25, 0.85, 0.7), (1.4, 1, 0.55)):
        total = by_colour = 0
        for case in scored_cases(library):
            seen = altered(library, case, lambda p, gains=gains: p * gains, case.is_outside)
            total += seen.counts(Detector())
            seen.cues[:, VOTED : PALETTE.start] = 0
            by_colour += seen.counts(Detector())
        print(f"{gains}: {describe(total)}; by colour alone {by_colour[0]}")


def fluorescence(keep):
    """A minute in every four is redrawn: the dye lies where the picture is brightest."""

    def dyed(background, dye, strength):
        def look(pixels):
            grey = pixels.mean(axis=2, keepdims=True)
            share = strength * ((grey - np.percentile(grey, 70)) / 40).clip(0, 1)
            return background(pixels, grey) * (1 - share) + share * dye

        return look

    library = library_of(keep, "cholec80")
    for name, look in {
        "green on grey": dyed(lambda pixels, grey: grey, (30, 235, 70), 0.9),
        "green on bluish grey": dyed(lambda pixels, grey: grey * (0.96, 1, 1.04), (0, 255, 0), 0.6),
        "green on white light": dyed(lambda pixels, grey: pixels, (0, 255, 0), 0.7),
        "grey, before the dye": dyed(lambda pixels, grey: grey, (0, 0, 0), 0),
    }.items():
        total = 0
        for case in scored_cases(library):
            chosen = case.is_inside & (case.times_s % 240 < 60)
            seen = replace(altered(library, case, look, chosen), is_inside=chosen)
            total += seen.counts(Detector())
        print(f"{name}: {describe(total)}")


def microscope(keep):
    library = library_of(keep, "microscope")
    with tempfile.TemporaryDirectory() as scratch:
        exported = library.clip("microscope", output=scratch).hidden
    for name, spans in ("track", library.privacy("microscope").hidden), ("export", exported):
        hidden_s = sum(span.end_s - span.start_s for span in spans)
        print(f"{name}: {hidden_s:.1f} s hidden of {library.case('microscope').duration_s:.0f}")


def patients(keep):
    """All of this footage is inside. A withheld clip counts as wholly hidden."""
    library, totals = library_of(keep, "patients"), {}
    with tempfile.TemporaryDirectory() as scratch:
        for case in library.cases():
            privacy, on_track, exported = library.privacy(case.name), *[case.duration_s] * 2
            if not privacy.is_withheld:
                on_track = sum(span.duration_s for span in privacy.hidden)
                hidden = library.clip(case.name, output=scratch).hidden
                exported = sum(blackout.end_s - blackout.start_s for blackout in hidden)
            if exported:
                print(f"{case.name}: {on_track:.1f} s on the track, {exported:.1f} s in an export")
            for group in ("actions" if case.name.endswith("_web") else "full-rate", "both"):
                totals[group] = totals.get(group, 0) + np.array(
                    [on_track, exported, case.duration_s]
                )
    for group, (on_track, exported, whole) in totals.items():
        shares = f"{on_track / whole:.2%} hidden, {exported / whole:.2%} in exports"
        print(f"{group}, {whole:.0f} s: {shares}")


def insets(keep):
    """None of this footage has an inset, so every box that lies on an inside view is false."""
    for name in ("patients", "microscope", "cholec80"):
        library, shares = library_of(keep, name), []
        for case in library.cases():
            boxes, hides = insets_of(library.store, case), library.privacy(case.name).hides
            shares += [
                sum(
                    (box.right - box.left) * (box.bottom - box.top)
                    for box in boxes
                    if box.start_s <= time_s < box.end_s
                )
                for time_s in library.store.files(case).frames.times_s
                if not hides(time_s)
            ]
        print(f"{name}: at most {np.mean(shares):.2%} of the picture is black as an inset")


def suturing(keep):
    found = library_of(keep, "suturing").privacy_of_all().values()
    barred_s = sum(span.duration_s for privacy in found for span in privacy.hidden)
    withheld = sum(privacy.is_withheld for privacy in found)
    print(f"{withheld} of {len(found)} trials withheld; {barred_s:g} s left out of search")


def corrections(keep):
    cases, clips = (list(scored_cases(library_of(keep, n))) for n in ("cholec80", "patients"))

    def taught(teachers):
        return Detector(Exemplars([example for one in teachers for example in one.examples()]))

    counts = sum(c.counts(taught([o for o in cases + clips if o is not c])) for c in cases)
    print("Each operation, with all else corrected:", describe(counts))
    for clip in (clip for clip in clips if clip.counts(Detector())[2]):
        first_s = clip.times_s[Detector().looks_outside(clip.cues)][0]
        detector = Detector(Exemplars(clip.examples(until_s=first_s + 2)))
        rest = replace(clip, is_inside=clip.times_s >= first_s + 2)
        print(f"{clip.name}, after its first false alarm and 2 s corrected:")
        print(f"  {describe(rest.counts(Detector()))} -> {describe(rest.counts(detector))}")
    # The detector misses too little to show the other direction, so blind it.
    blind = Detector(outside_below=-1, doubtful_below=-1)
    cases = [replace(case, cues=case.cues.copy()) for case in cases]
    for case in cases:
        case.cues[:, VOTED : PALETTE.start] = 0
    total = 0
    for case in cases:
        examples = [
            example
            for other in cases
            if other is not case
            for said in [
                Timeline(Span(t, t + 1, "outside") for t in other.times_s[other.is_outside])
            ]
            for example in exemplars_from(
                other.cues, other.times_s, said, looked_outside=blind.looks_outside(other.cues)
            )
        ]
        total += case.counts(replace(blind, exemplars=Exemplars(examples)))
    print("From the other operations' corrections alone:", describe(total))


def main():
    parts = {
        part.__name__: part
        for part in (
            operations,
            exports,
            cameras,
            warm,
            fluorescence,
            patients,
            microscope,
            insets,
            suturing,
            corrections,
            glimpses,
        )
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--keep", type=Path, default=Path(tempfile.gettempdir(), "trocar-outside"))
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        print(f"\n{name}")
        parts[name](arguments.keep)


if __name__ == "__main__":
    main()
