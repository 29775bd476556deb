"""Time remaining, from the phases that the default model recognises online.

forty: the tool signals of Cholec80, train 1-40 and test 41-80. five: the same, but the phase model
and the estimator learn from five operations drawn from 1-40. cholec: five cholecystectomies on
video with the stock encoder, each left out. Each fold's result is kept in `--folder`.
"""

import argparse
import pickle
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import phases_quality
from benchmarks.paper_trials import print_table
from trocar.encoder import stock_encoder
from trocar.tasks.phases import PHASES, recognise_online
from trocar.tasks.phases.remaining.inference import FILE, Countdown, Estimator, unpack
from trocar.tasks.phases.remaining.training import Course, fit_estimator
from trocar.tasks.trainer import Trainer
from trocar.training import Operation, Run
from trocar.training.splits import Fold

Recognised = tuple[Sequence[str], bytes, list[np.ndarray]]  # labels, estimator, each test's classes


def folds(table: str, folder: Path, draws: int) -> list[Fold]:
    if table == "cholec":
        return phases_quality.folds("cholec", folder)
    [fold] = phases_quality.folds("tools", folder)
    if table == "forty":
        return [fold]
    # Each eight draws share no operation, and together use all forty.
    random = np.random.default_rng(0)
    fives = np.vstack([random.permutation(40).reshape(8, 5) for _ in range(-(-draws // 8))])
    return [replace(fold, train=tuple(fold.train[at] for at in five)) for five in fives[:draws]]


def recognised(fold: Fold, kept: Path) -> Recognised:
    if not kept.exists():
        with TemporaryDirectory() as folder:
            run = Run(Path(folder), stock_encoder(), 1)
            model = Trainer(PHASES, settings={"tuning_steps": "0"}).fit(fold.train, run)
        classes = [
            recognise_online(model, op.features(model.encoder), op.times_s, op.duration_s)[
                "classes"
            ]
            for op in fold.test
        ]
        kept.write_bytes(pickle.dumps((model.metadata.labels, model.files[FILE], classes)))
    return pickle.loads(kept.read_bytes())


def scores(
    estimator: Estimator, labels: Sequence[str], operation: Operation, classes: np.ndarray
) -> list[float]:
    """One operation's figures, over every tenth frame. Where it says "unknown", it has missed."""
    countdown, times_s = Countdown(estimator, labels), operation.times_s[::10]
    said = [countdown.step(labels[at], t) for at, t in zip(classes[::10], times_s, strict=True)]
    median, low, high = np.array([each or [np.nan] * 3 for each in said]).T / 60
    truth = (operation.phases.end_s - times_s) / 60
    right = operation.phases.sample(operation.times_s, labels=labels) == classes
    return [
        np.nanmean(np.abs(median - truth)),
        100 * np.mean((low <= truth) & (truth <= high)),
        np.nanmean(high - low),
        100 * np.isnan(median).mean(),
        100 * right.mean(),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", choices=["forty", "five", "cholec"])
    parser.add_argument("--folder", type=Path, required=True, help="for libraries and results")
    parser.add_argument("--draws", type=int, default=8)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    rows = []
    for table in arguments.tables:
        found: dict[str, list[np.ndarray]] = {"its own": [], "from labels alone": []}
        for number, fold in enumerate(folds(table, arguments.folder, arguments.draws)):
            labels, stored, classes = recognised(fold, arguments.folder / f"{table}-{number}")
            courses = [Course(op.phases, op.duration_s) for op in fold.train]
            estimators = unpack(stored), fit_estimator(courses, labels)
            for by_fold, estimator in zip(found.values(), estimators, strict=True):
                tests = zip(fold.test, classes, strict=True)
                by_fold.append(np.mean([scores(estimator, labels, *each) for each in tests], 0))
        for name, by_fold in found.items():
            cells = zip(np.mean(by_fold, 0), np.min(by_fold, 0), np.max(by_fold, 0), strict=True)
            rows.append([table, name, *("{:.2f} ({:.1f} to {:.1f})".format(*c) for c in cells)])
    header = "Data, Estimator, Mean error (min), Held %, Width (min), Unknown %, Phase accuracy"
    print_table(header.split(", "), rows)


if __name__ == "__main__":
    main()
