"""How well search finds the same action in other operations: stock features and a recipe.

    python -m benchmarks.search_quality cholec FOLDER [--splits 10]
    python -m benchmarks.search_quality suturing FOLDER

Both take --recipe and --set KEY=VALUE. Libraries are made in FOLDER, and kept for the next run.
"""

import argparse
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from benchmarks.search_footage import public_library, write_excerpt
from trocar import Library, Span, Timeline
from trocar.cli.options import parse_pairs
from trocar.encoder.runtime import core_count
from trocar.library.operations import operations
from trocar.retrieval.evaluation import MODES, score_model

TESTED_SURGEONS = "FGHI"


def cholec(folder: Path, *, splits: int, **recipe) -> None:
    """Windows of 20 s; trained on three operations, searched between the other two."""
    result = public_library("cholec", folder).evaluate_search(splits=splits, **recipe).to_dict()
    for name, modes in [("stock", result["stock"]), (result["recipe"], result["modes"])]:
        print(name, {mode: round(modes[mode]["map_over_classes"], 1) for mode in MODES})
    print({label: round(score, 1) for label, score in result["per_class_ap"].items()})


def suturing(folder: Path, **recipe) -> None:
    """Surgeons B to E are labelled. F to I are in the library with their labels taken away."""
    labelled = public_library("suturing", folder)
    tested = [c for c in labelled.cases() if c.name.partition("_")[2][0] in TESTED_SURGEONS]
    truth = {case.name: labelled.phases(case.name) for case in tested}
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        library = Library(shutil.copytree(labelled.path, Path(scratch, "library")))
        for name in truth:
            library.set_labels(name, Timeline())

        def report(name: str) -> None:
            model = library.store.models.active()["search"]
            known = [
                replace(operation, tracks={"phase": truth[operation.name]})
                for operation in operations(library.store, tested)
            ]
            scores = score_model(model, known, window_s=None)
            print(name, "mAP", {mode: round(scores[mode].map, 1) for mode in MODES}, flush=True)
            print(name, "precision@10", searched(library, truth, folder / "gestures"), flush=True)

        report("stock")
        library.train("search", **recipe)
        report("trained")
        if recipe["recipe"] == "default":
            library.train("search", exclude=truth, quick=True, **recipe)
            report("trained without seeing F to I")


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
    gestures = [(name, span) for name, timeline in truth.items() for span in timeline]
    with ThreadPoolExecutor(core_count()) as pool:
        moments, files = zip(*pool.map(precisions, *zip(*gestures, strict=True)), strict=True)
    return {"moment": round(fmean(moments), 3), "file": round(fmean(files), 3), "of": len(files)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", choices=["cholec", "suturing"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--recipe", default="default")
    parser.add_argument("--set", action="append", metavar="KEY=VALUE")
    options = parser.parse_args()
    recipe = {"recipe": options.recipe, "settings": parse_pairs(options.set)}
    if options.data == "cholec":
        cholec(options.folder, splits=options.splits, **recipe)
    else:
        suturing(options.folder, **recipe)


if __name__ == "__main__":
    main()
