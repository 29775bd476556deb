"""How well search finds the same action in other operations: stock features and a recipe.

    python -m benchmarks.search_quality gestures FOLDER
    python -m benchmarks.search_quality uncut FOLDER
    python -m benchmarks.search_quality cholec FOLDER

Each takes --recipe and --set KEY=VALUE. Libraries are made in FOLDER, and kept for the next run.
"""

import argparse
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from statistics import fmean

from benchmarks.search_footage import public_library, write_excerpt
from trocar import Library, Span, Timeline
from trocar.cli.options import parse_pairs
from trocar.cores import core_count
from trocar.library.modelling.operations import operations
from trocar.tasks.search.evaluation import score_model
from trocar.tasks.search.scoring import MODES

TESTED = "Suturing_[F-I]*"


def cholec(folder: Path, **recipe) -> None:
    """Windows of 20 s; trained on three, searched between the other two: ten splits."""
    result = public_library("cholec", folder).evaluate_search(splits=10, **recipe).to_dict()
    show(result, "map_over_classes")


def gestures(folder: Path, **recipe) -> None:
    """Whole gestures; trained on surgeons B to E, with F to I never seen."""
    library = public_library("suturing", folder)
    show(library.evaluate_search(test=[TESTED], window_s=0, **recipe).to_dict(), "map")


def show(result: dict, figure: str) -> None:
    for name, modes in [("stock", result["stock"]), (result["recipe"], result["modes"])]:
        print(name, figure, {mode: round(modes[mode][figure], 1) for mode in MODES})
    print({label: round(score, 1) for label, score in result["per_class_ap"].items()})


def uncut(folder: Path, **recipe) -> None:
    """As a user would: F to I are in the library with no labels, and `search` finds the hits."""
    labelled = public_library("suturing", folder)
    tested = [case for case in labelled.cases() if fnmatch(case.name, TESTED)]
    truth = {case.name: labelled.labels(case.name)["phase"] for case in tested}
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        library = Library(shutil.copytree(labelled.path, Path(scratch, "library")))
        for name in truth:
            library.set_labels(name, Timeline())
        library.train("search", **recipe)
        known = [
            replace(operation, tracks={"phase": truth[operation.name]})
            for operation in operations(library.store, tested)
        ]
        scores = score_model(library.store.models.active()["search"], known, window_s=None)
        print("map", {mode: round(scores[mode].map, 1) for mode in MODES}, flush=True)
        print("precision@10", searched(library, truth, folder / "gestures"))


def searched(library: Library, truth: dict[str, Timeline], clips: Path) -> dict[str, float]:
    """Each gesture as a moment and as a re-encoded file, against the other tested trials."""

    def precisions(name: str, span: Span) -> list[float]:
        file = clips / f"{name}-{span.start_s:.2f}.mp4"
        if not file.exists():
            write_excerpt(file, library.recordings(name)[0], span.start_s, span.end_s, 1)
        others = [other for other in truth if other != name]
        both = (
            library.search(name, start=span.start_s, end=span.end_s, within=others),
            library.search(file, within=others),
        )
        return [
            sum(truth[h.case].label_at((h.start_s + h.end_s) / 2) == span.label for h in hits) / 10
            for hits in both
        ]

    clips.mkdir(exist_ok=True)
    spans = [(name, span) for name, timeline in truth.items() for span in timeline]
    with ThreadPoolExecutor(core_count()) as pool:
        moments, files = zip(*pool.map(precisions, *zip(*spans, strict=True)), strict=True)
    return {"moment": round(fmean(moments), 3), "file": round(fmean(files), 3), "of": len(files)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    trials = {trial.__name__: trial for trial in (gestures, uncut, cholec)}
    parser.add_argument("trial", choices=trials)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--recipe", default="default")
    parser.add_argument("--set", action="append", metavar="KEY=VALUE")
    options = parser.parse_args()
    trials[options.trial](options.folder, recipe=options.recipe, settings=parse_pairs(options.set))


if __name__ == "__main__":
    main()
