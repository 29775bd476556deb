"""The default recipes, scored on operations that no part of their training has seen.

    cholec           five cholecystectomies with phase labels only, each left out in turn
    cholec-two       two of them labelled, and the other three scored (ten pairs)
    cholec-three     three labelled, and the other two scored (ten splits)
    cholec-tools     each left out in turn, with the tool labels too
    suturing         each surgeon left out, at 5 Hz
    suturing-halves  surgeons B to E labelled and F to I scored, then the other way round
    tools            the tool signals of Cholec80 in place of video: train 1-40, test 41-80

Each training is scored on the test operations as they are, and recoloured, zoomed and thinned.
With `--search`, search is trained on the same encoder, wherever two or more are tested.
Each trial's result is kept in `--folder`, so a run can be stopped and taken up again.
"""

import argparse
import multiprocessing
import pickle
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks import paper_phases
from benchmarks.altered_footage import altered
from benchmarks.paper_trials import mean_and_range, print_table
from benchmarks.search_footage import public_library
from trocar import Timeline
from trocar.cli.options import parse_pairs
from trocar.encoder import stock_encoder
from trocar.library.modelling.operations import operations
from trocar.tasks.phases import PHASES
from trocar.tasks.phases.evaluation import Evaluation, Prediction, predict
from trocar.tasks.search import SEARCH
from trocar.tasks.search.evaluation import score_model
from trocar.tasks.search.scoring import MODES, WINDOW_S
from trocar.tasks.trainer import Trainer
from trocar.timeline import PHASE_TRACK
from trocar.training import Operation, Run, TunedEncoder, TunedEncoders
from trocar.training.splits import Fold, cross_validation, holding_out
from trocar.training.targets import TOOL_TRACK

TABLES = "cholec cholec-two cholec-three cholec-tools suturing suturing-halves tools"


class Trial(NamedTuple):
    table: str
    seed: int
    fold: int


@dataclass(frozen=True)
class Result:
    predictions: dict[str, list[Prediction]]  # by the test footage: plain or altered
    estimate: dict[str, float]  # training's own
    search: dict[str, float]  # mAP, by mode
    processor_s: float


@cache
def folds(table: str, folder: Path) -> list[Fold]:
    if table == "tools":
        [fold] = paper_phases.folds("tools", folder)
        return [replace(fold, train=tuple(map(_with_tool_labels, fold.train)))]
    store = public_library(table.split("-")[0], folder).store
    cases = sorted(operations(store, store.cases), key=lambda case: case.name)
    if table != "cholec-tools":
        cases = [replace(case, tracks={PHASE_TRACK: case.phases}, judged={}) for case in cases]
    if table.startswith("suturing"):
        cases = [replace(case, fields={"surgeon": case.name.split("_")[1][0]}) for case in cases]
        if table == "suturing":
            return cross_validation(cases, by="surgeon")
        later = {case for case in cases if case.fields["surgeon"] >= "F"}
        return [holding_out("F-I", cases, later), holding_out("B-E", cases, set(cases) - later)]
    if table in ("cholec", "cholec-tools"):
        return cross_validation(cases)
    # In this order, the first five pairs have each operation twice.
    pairs = [{cases[at], cases[(at + apart) % 5]} for apart in (1, 2) for at in range(5)]
    tested = pairs if table == "cholec-three" else [set(cases) - pair for pair in pairs]
    return [holding_out(f"split {number}", cases, each) for number, each in enumerate(tested)]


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


def _in_memory(case: Operation, run: Run) -> Operation:
    """So that no trial leaves its tuned features in the library."""
    if not case.frames:
        return case
    stored = case.features
    encoded = cache(lambda by: stored(by) if by.id == run.stock.id else by.encode(case.frames))
    return replace(case, features=lambda by, every=1: encoded(by)[::every])


def _carry_out(arguments: argparse.Namespace, trial: Trial) -> None:
    began_s, fold = time.process_time(), folds(trial.table, arguments.folder)[trial.fold]
    is_video, is_suturing = trial.table != "tools", trial.table.startswith("suturing")
    settings = parse_pairs(arguments.set) | ({} if is_video else {"tuning_steps": "0"})
    with TemporaryDirectory() as folder:
        run = Run(Path(folder), stock_encoder(), 5 if is_suturing else 1, trial.seed)
        train, test = ([_in_memory(case, run) for case in side] for side in (fold.train, fold.test))
        trainer = Trainer(PHASES, settings=settings)
        encoders = trainer.tune(train, TunedEncoders(TunedEncoder(run.stock)), run)
        model = trainer.train(train, encoders, run)
        footage = {"plain": test} | ({"altered": map(altered, test)} if is_video else {})
        predictions = {name: [predict(model, case) for case in footage[name]] for name in footage}
        search = {}
        if arguments.search and is_video and len(test) > 1:
            # As published: whole gestures, or the mean over phases of windows of 20 s.
            found = Trainer(SEARCH).refit(train, encoders, run)
            scores = score_model(found, test, window_s=None if is_suturing else WINDOW_S)
            figure = "map" if is_suturing else "map_over_classes"
            search = {mode: getattr(scores[mode], figure) for mode in MODES}
    estimate = dict(model.metadata.estimate or {})
    result = Result(predictions, estimate, search, time.process_time() - began_s)
    _file(arguments, trial).write_bytes(pickle.dumps(vars(result)))
    print(f"{trial}: {result.processor_s:.0f} core-seconds", flush=True)


def _file(arguments: argparse.Namespace, trial: Trial) -> Path:
    parts = [*map(str, trial), *["search"] * arguments.search, *arguments.set]
    return arguments.folder / "results" / "-".join(parts)


def _scores(prediction: Prediction, mode: str) -> dict[str, float]:
    """One operation's scores. Its confidence is the mean over its labelled time."""
    scores, timeline = getattr(Evaluation("default", [prediction]), mode), getattr(prediction, mode)
    spans = [
        span for true in prediction.truth for span in timeline.within(true.start_s, true.end_s)
    ]
    expected_s = sum(span.confidence * span.duration_s for span in spans)
    confidence = 100 * expected_s / sum(span.duration_s for span in spans)
    return {"confidence": confidence} | {
        name: getattr(scores, name) for name in ("accuracy", "jaccard", "edit")
    }


def _phase_row(repeats: list[list[Result]], footage: str, mode: str) -> list[object]:
    """Means over operations, then over repeats."""
    scores = [
        [_scores(one, mode) for result in repeat for one in result.predictions[footage]]
        for repeat in repeats
    ]
    means = {name: [fmean(one[name] for one in each) for each in scores] for name in scores[0][0]}
    key = "accuracy" if mode == "offline" else "online accuracy"
    estimates = [result.estimate[key] for each in repeats for result in each if result.estimate]
    return [
        *(footage, mode, f"{len(scores[0])} x {len(scores)}", mean_and_range(means["accuracy"])),
        *(fmean(means[name]) for name in ("confidence", "jaccard", "edit")),
        fmean(estimates) if estimates and footage == "plain" else "",
    ]


def _report(results: dict[Trial, Result]) -> None:
    phases, search = [], []
    for table, trials in groupby(results, key=lambda trial: trial.table):
        by_seed = groupby(trials, key=lambda trial: trial.seed)
        repeats = [[results[trial] for trial in each] for _, each in by_seed]
        for footage in repeats[0][0].predictions:
            phases += [[table, *_phase_row(repeats, footage, m)] for m in ("offline", "online")]
        if repeats[0][0].search:
            maps = [[fmean(one.search[mode] for one in each) for each in repeats] for mode in MODES]
            search.append([table, *map(mean_and_range, maps)])
    header = "Data, Footage, Mode, Cases x seeds, Accuracy, Confidence, Jaccard, Edit, Own estimate"
    print_table(header.split(", "), phases)
    if search:
        print()
        print_table(["Search mAP", *MODES], search)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tables", nargs="+", choices=TABLES.split())
    parser.add_argument("--folder", type=Path, required=True, help="for libraries and results")
    parser.add_argument("--set", nargs="*", default=[], metavar="KEY=VALUE", help="for phases")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--folds", type=int, help="only so many of each table")
    parser.add_argument("--search", action="store_true")
    parser.add_argument("--workers", type=int, default=1)
    arguments = parser.parse_args()
    (arguments.folder / "results").mkdir(parents=True, exist_ok=True)
    trials = [
        Trial(table, seed, fold)
        for table in arguments.tables
        for seed in range(arguments.seeds)
        for fold, _ in enumerate(folds(table, arguments.folder)[: arguments.folds])
    ]
    waiting = [trial for trial in trials if not _file(arguments, trial).exists()]
    with ProcessPoolExecutor(arguments.workers, multiprocessing.get_context("spawn")) as pool:
        list(pool.map(partial(_carry_out, arguments), waiting))
    saved = {trial: pickle.loads(_file(arguments, trial).read_bytes()) for trial in trials}
    _report({trial: Result(**fields) for trial, fields in saved.items()})


if __name__ == "__main__":
    main()
