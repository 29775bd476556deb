"""Tools and tags on operations that they were not learnt from, and tags at scale.

tools FOLDER: each of five cholecystectomies left out of a whole training; with `--quick`, the
model's own estimate instead, on the two half-tuned encoders that a training holds out.
tags FOLDER: each tool, and each gesture of six Suturing trials, from 10 right and 10 wrong marks.
scale FOLDER: the time to teach and apply a tag, in the library of `benchmarks.search_scale build`.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from benchmarks.search_footage import data, public_library
from trocar import Library, Span, Timeline
from trocar.index.codes import FIXED_POINT
from trocar.index.steps import sliding_sums, unit
from trocar.library.modelling.operations import operations
from trocar.metrics.presence import f1, ranked_precision
from trocar.tasks.presence import PRESENCE
from trocar.tasks.presence.spans import THRESHOLD
from trocar.tasks.presence.tags import MarkedCase, fit_detector
from trocar.tasks.presence.task import predictor
from trocar.tasks.trainer import Trainer
from trocar.training import Run, TunedEncoder, TunedEncoders
from trocar.training.splits import cross_validation
from trocar.training.targets import tool_names, tool_presence

MARKS, TOP, SPLITS = 10, 20, 10


def tools(folder: Path, *, quick: bool) -> None:
    from trocar.training.tuning import tune_final, tune_held_out

    store = public_library("cholec", folder).store
    cases = operations(store, store.cases)
    run, trainer = Run(folder / "presence", store.encoders.stock, 1), Trainer(PRESENCE)
    if quick:  # the estimate never reads the final encoder, so that one is left untuned
        final = TunedEncoder(run.stock, frozenset(case.key for case in cases))
        model = trainer.train(cases, TunedEncoders(final, tune_held_out(cases, run)), run)
        print(model.metadata.estimate, *model.metadata.notes)
        return
    said, truth = [], []
    for fold in cross_validation(cases):
        encoders = TunedEncoders(tune_final(fold.train, run), tune_held_out(fold.train, run))
        model, [test] = trainer.train(fold.train, encoders, run), fold.test
        said += predictor(model).probabilities(test.features(model.encoder), test.times_s)
        truth.append(tool_presence(test, tool_names(cases)))
    pairs = list(zip(np.concatenate(said).T, np.concatenate(truth).T, strict=True))
    print(f"mAP {np.mean([ranked_precision(*pair) for pair in pairs]):.1f}")
    print(f"F1 {np.mean([f1(scores > THRESHOLD, present) for scores, present in pairs]):.1f}")


def tags(library: Library, track: str, length_s: float) -> None:
    """Marks are random windows of half of the cases, and hits are sought in the others.

    A hit is right if the label holds at its middle. Hits lie a window's length apart.
    """
    model, random = library.store.models.active()["search"], np.random.default_rng(0)
    cases, steps = library.cases(), round(length_s / model.step_s)
    stored = (library.store.files(case).results(model, "descriptors") for case in cases)
    rows = [one["descriptors"].astype(np.float32) / FIXED_POINT for one in stored]
    windows = [unit(sliding_sums(own, steps)) for own in rows]
    truths = [library.labels(case)[track] for case in cases]

    def precision(scores: list, present: list) -> float:
        apart = np.full(2 * steps, -np.inf)
        left = np.concatenate([part for own in scores for part in (own, apart)])
        right = np.concatenate([part for own in present for part in (own, apart > 0)])
        hits = 0
        for _ in range(TOP):
            hits += right[at := left.argmax()]
            left[max(at - 2 * steps + 1, 0) : at + 2 * steps] = -np.inf
        return 100 * hits / TOP

    results: dict[str, list] = {}
    for _ in range(SPLITS):
        test, marked = np.split(random.permutation(len(cases)), [len(cases) // 2])
        for label in sorted({label for truth in truths for label in truth.labels}):
            present = [
                truth.sample((np.arange(len(own)) + steps / 2) * model.step_s, labels=[label]) == 0
                for truth, own in zip(truths, windows, strict=True)
            ]
            places = [
                [(c, at) for c in marked for at in np.flatnonzero(present[c] == side)]
                for side in (True, False)
            ]
            if len(places[0]) < MARKS or not any(present[c].any() for c in test):
                continue
            right, wrong = (random.choice(own, MARKS, replace=False) for own in places)
            taught = []
            for c in marked:
                good, bad = (
                    Timeline(
                        Span(at * model.step_s, at * model.step_s + length_s)
                        for its, at in marks
                        if its == c
                    )
                    for marks in (right, wrong)
                )
                taught.append(MarkedCase.of(rows[c], good, bad, step_s=model.step_s))
            detector, truth = fit_detector(taught), [present[c] for c in test]
            logits = (detector.logits(rows[c], step_s=model.step_s)[steps // 2 :] for c in test)
            by_tag = [own[: len(its)] for own, its in zip(logits, truth, strict=True)]
            by_one = ([windows[c] @ windows[its][at] for c in test] for its, at in right)
            results.setdefault(label, []).append([
                np.mean([precision(scores, truth) for scores in by_one]),
                precision(by_tag, truth),
                precision([own * 1.0 for own in truth], truth),
            ])  # fmt: skip
    means = {label: np.mean(own, axis=0) for label, own in results.items()}
    print(f"{track}, {model.recipe} search model; precision@{TOP}: one example, tag, best possible")
    for label, row in {**means, "Mean": np.mean(list(means.values()), axis=0)}.items():
        print(label, *row.round(1))


def gestures(folder: Path) -> Library:
    if not (library := Library(folder / "six-trials")).exists:
        library.init(rate_hz=5)
        library.set_endoscopic(False)
        library.add(sorted(data("suturing/video").glob("Suturing_[B-G]001*")))
        library.import_labels(sorted(data("suturing/transcriptions").glob("Suturing_[B-G]001*")))
    return library


def scale(library: Library) -> None:
    cases = sorted(library.cases(), key=lambda case: -case.duration_s)  # marks need long ones
    right, wrong = ([(case.name, at, at + 10) for case in cases[:MARKS]] for at in (60, 600))
    began = time.perf_counter()
    library.teach_tag("benchmark", right=right, wrong=wrong)
    taken_s, hours = time.perf_counter() - began, sum(case.duration_s for case in cases) / 3600
    print(f"Taught, and applied to {hours:,.0f} hours in {len(cases):,} cases: {taken_s:.1f} s")
    library.remove_tag("benchmark")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["tools", "tags", "scale"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    if options.what == "tools":
        tools(options.folder, quick=options.quick)
    elif options.what == "tags":
        tags(public_library("cholec", options.folder), "tools", 10)
        tags(gestures(options.folder), "phase", 2)
    else:
        scale(Library(options.folder / "synthetic"))


if __name__ == "__main__":
    main()
