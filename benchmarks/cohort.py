"""Times the cohort figures on a library of made-up timelines, beside reading case by case.

    python -m benchmarks.cohort FOLDER [--cases 5000]

The first run fills the folder. Half the cases have labels, and all have a prediction.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from benchmarks.search_synthetic import made_up_footage
from trocar import Library, Span, Timeline
from trocar.store import Case
from trocar.training import Model
from trocar.workflows import CHOLEC80_PHASES

USUAL_S = np.array([100, 830, 130, 580, 80, 130, 60])


def enter(library: Library, name: str, *, duration_s: float) -> Case:
    """A case with no recording."""
    return library.store.cases.insert(name, made_up_footage(name, duration_s), [])


def fill(library: Library, cases: int) -> None:
    library.init()
    store, chance = library.store, np.random.default_rng(0)
    model = Model(
        task="phases",
        recipe="default",
        encoder=store.encoders.stock,
        rate_hz=1.0,
        about={"labels": list(CHOLEC80_PHASES)},
        files={},
    )
    store.models.activate([model := store.models.save(model, origin="trained")])
    with store.catalogue.writing():
        for number in range(cases):
            lengths_s = np.ceil(USUAL_S * chance.lognormal(0, 0.5, len(USUAL_S))).astype(int)
            classes = np.repeat(np.arange(len(USUAL_S), dtype=np.int32), lengths_s)
            times_s = np.arange(len(classes), dtype=float)
            case = enter(library, f"operation-{number}", duration_s=len(classes))
            store.files(case).folder.mkdir(parents=True)
            sure = np.ones(len(classes), np.float32)
            store.files(case).write_results(
                model, {"starts_s": times_s, "classes": classes, "confidence": sure}
            )
            library.set_fields(case.name, {"surgeon": f"{number % 10}"})
            if number % 2:
                truth = Timeline.from_samples(
                    times_s, classes, labels=CHOLEC80_PHASES, end_s=len(classes)
                )
                library.set_labels(case.name, truth)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cases", type=int, default=5000)
    arguments = parser.parse_args()
    if not (library := Library(arguments.folder)).exists:
        fill(library, arguments.cases)

    chance = np.random.default_rng()

    def after_an_edit() -> None:
        library.set_labels("operation-0", [Span(0, chance.uniform(1, 99), CHOLEC80_PHASES[0])])
        assert library.timelines().phases

    for name, job in {
        "Every timeline, by Library.phases": lambda: [
            library.phases(case.name) for case in library.cases()
        ],
        "Every timeline, first call": library.timelines,
        "Every timeline, again": library.timelines,
        "Cohort, first call": library.cohort,
        "Cohort, again": library.cohort,
        "A case against the cohort": lambda: library.compare("operation-0"),
        "Cohort of one surgeon in ten": lambda: library.cohort(fields={"surgeon": "3"}),
        "Two cases in step": lambda: library.in_step("operation-0", "operation-1"),
        "An edit, then every timeline": after_an_edit,
        "Cohort, after the edit": library.cohort,
        "HTML report": library.encode_report,
    }.items():
        began = time.perf_counter()
        job()
        print(f"{name:36}{1000 * (time.perf_counter() - began):9.1f} ms")


if __name__ == "__main__":
    main()
