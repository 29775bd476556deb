"""The default phase recipe, scored on operations that no part of its training has seen.

cholec: five cholecystectomies, each left out in turn; cholec-no-tools: the same without the tool
labels. suturing: each surgeon left out, at 5 Hz. tools: the tool signals of Cholec80 in place of
video, train 1-40 and test 41-80. Each fold's result is kept in `--folder`.
"""

import argparse
import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import paper_phases
from benchmarks.paper_trials import print_table, settings
from benchmarks.search_footage import public_library
from trocar import Timeline
from trocar.encoder import stock_encoder
from trocar.library.modelling.operations import operations
from trocar.tasks.phases import PHASES
from trocar.tasks.phases.evaluation import Evaluation, predict
from trocar.tasks.trainer import Trainer
from trocar.timeline import PHASE_TRACK
from trocar.training import Operation, Run
from trocar.training.splits import Fold, cross_validation
from trocar.training.targets import TOOL_TRACK

TABLES = ("suturing", "cholec", "tools", "cholec-no-tools")


def folds(table: str, folder: Path) -> list[Fold]:
    if table == "tools":
        [fold] = paper_phases.folds("tools", folder)
        return [replace(fold, train=tuple(map(_with_tool_labels, fold.train)))]
    store = public_library(table.split("-")[0], folder).store
    cases = operations(store, store.cases)
    if table == "suturing":
        cases = [replace(case, fields={"surgeon": case.name.split("_")[1][0]}) for case in cases]
        return cross_validation(cases, by="surgeon")
    if table == "cholec-no-tools":
        cases = [replace(case, tracks={PHASE_TRACK: case.phases}) for case in cases]
    return cross_validation(cases)


def _with_tool_labels(case: Operation) -> Operation:
    """The signals are the features, and in training they are also the labels of the tool track."""
    signals = case.features(None)[:, 0, 0].astype(int)
    tools = Timeline(
        span
        for tool, present in enumerate(signals.T)
        for span in Timeline.from_samples(
            case.times_s, present - 1, labels=[f"tool {tool}"], end_s=case.duration_s
        )
    )
    return replace(case, tracks={**case.tracks, TOOL_TRACK: tools})


def _result(arguments: argparse.Namespace, table: str, number: int) -> Path:
    name = "-".join([table, f"fold{number}", f"seed{arguments.seed}", *arguments.set])
    return arguments.folder / "results" / name


def _carry_out(arguments: argparse.Namespace, table: str, number: int) -> None:
    fold = folds(table, arguments.folder)[number]
    chosen = settings(" ".join(arguments.set)) | ({"tuning_steps": "0"} if table == "tools" else {})
    with TemporaryDirectory() as folder:
        rate_hz = 5 if table == "suturing" else 1
        run = Run(Path(folder), stock_encoder(), rate_hz, arguments.seed)
        model = Trainer(PHASES, settings=chosen).fit(fold.train, run)
        result = model.about, [predict(model, case, fold=fold.name) for case in fold.test]
    _result(arguments, table, number).write_bytes(pickle.dumps(result))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", choices=TABLES)
    parser.add_argument("--folder", type=Path, required=True, help="for libraries and results")
    parser.add_argument("--set", nargs="*", default=[], metavar="KEY=VALUE")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int, default=1)
    arguments = parser.parse_args()
    (arguments.folder / "results").mkdir(parents=True, exist_ok=True)
    jobs = [(table, number) for table in arguments.tables for number in range(_count(table))]
    if waiting := [job for job in jobs if not _result(arguments, *job).exists()]:
        for table in {table for table, _ in waiting}:
            folds(table, arguments.folder)  # makes its library, before the workers want it
        with ProcessPoolExecutor(arguments.workers, multiprocessing.get_context("spawn")) as pool:
            list(pool.map(partial(_carry_out, arguments), *zip(*waiting, strict=True)))

    rows = []
    for table in arguments.tables:
        files = [_result(arguments, table, number) for number in range(_count(table))]
        abouts, predictions = zip(*(pickle.loads(file.read_bytes()) for file in files), strict=True)
        evaluation = Evaluation("default", [one for fold in predictions for one in fold])
        for mode, estimate in {"offline": "accuracy", "online": "online accuracy"}.items():
            scores = getattr(evaluation, mode)
            rows.append([
                *(table, mode, scores.accuracy, scores.sd["accuracy"], scores.jaccard, scores.edit),
                f"{scores.predicted_segments} / {scores.true_segments}",
                evaluation.calibration_error(mode),
                np.mean([about["estimate"][estimate] for about in abouts]),
            ])  # fmt: skip
    header = "Data, Mode, Accuracy, SD, Jaccard, Edit, Segments / true, Calibration error, Estimate"
    print_table(header.split(", "), rows)


def _count(table: str) -> int:
    return paper_phases.FOLDS[table.split("-")[0]]


if __name__ == "__main__":
    main()
