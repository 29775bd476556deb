"""The phase recipes of both papers beside their baselines, and both papers' ablations.

cholec: five cholecystectomies, each left out in turn. suturing: surgeons B-E to F-I, at 5 Hz.
tools: the tool signals of Cholec80, train 1-40 and test 41-80.
"""

from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.paper_trials import (
    Trial,
    filmed,
    mean_and_range,
    parse,
    print_table,
    run_trials,
    settings,
    surgeons_split,
)
from benchmarks.search_footage import data
from trocar.metrics import score_phases
from trocar.papers.ssm_lstm.settings import ACAUSAL_FILE
from trocar.tasks.phases import PHASES
from trocar.tasks.phases.task import recognise_online, to_timeline
from trocar.tasks.trainer import Trainer
from trocar.timeline import PHASE_TRACK, Timeline
from trocar.training import Operation, Run
from trocar.training.splits import Fold, cross_validation
from trocar.workflows import CHOLEC80_PHASES

Timelines = dict[str, Timeline]  # by operation

PLAIN = "hmm=off csl=off gabor=off"
BAN = {  # tables III and IV
    "lstm-8": f"{PLAIN} carry_state=off",
    "lstm": PLAIN,
    "hmm": "acausal=off csl=off gabor=off",
    "gabor": "acausal=off hmm=off csl=off",
    "csl": "acausal=off hmm=off gabor=off",
    "ssm": "",
}
KUMAR = {  # table 7
    "hybrid-ce": "loss=cross-entropy",
    "hybrid-triplet": "loss=triplet",
    "hybrid": "",
    "hybrid-r50": "backbone=resnet50.tv_in1k weights=last-stage",
}
ON_VIDEO = {name: ("paper", own) for name, own in BAN.items()} | {
    name: ("hybrid", own) for name, own in KUMAR.items()
}
ON_TOOLS = {name: ("paper", f"backbone=library weights=frozen {own}") for name, own in BAN.items()}
SCORES = ("precision", "recall", "f1_ban", "jaccard", "edit")
FOLDS = {"cholec": 5, "suturing": 1, "tools": 1}


@cache
def folds(dataset: str, folder: Path) -> list[Fold]:
    if dataset == "tools":
        signals = np.load(data("cholec80/all80_tools_and_phases.npz"))
        operations = tuple(_signalled(f"video{number:02}", signals) for number in range(1, 81))
        return [Fold("41-80", operations[:40], operations[40:])]
    if dataset == "suturing":
        return [surgeons_split(folder)]
    return cross_validation(filmed(dataset, folder))


def _signalled(name: str, signals: np.lib.npyio.NpzFile) -> Operation:
    features = signals[f"{name}_tools"][:, None, None].astype(np.float16)
    seconds = len(features)
    times_s = np.arange(seconds, dtype=float)
    phases = signals[f"{name}_phase"]
    truth = Timeline.from_samples(times_s, phases, labels=CHOLEC80_PHASES, end_s=seconds)
    tracks = {PHASE_TRACK: truth}
    return Operation(name, name, seconds, times_s, [], lambda _, every=1: features[::every], tracks)


def carry_out(trial: Trial, folder: Path, run: Run) -> dict[str, Timelines]:
    """The predicted timelines, by mode. Offline is left out where no network reads ahead."""
    fold = folds(trial.dataset, folder)[trial.fold]
    model = Trainer(PHASES, recipe=trial.recipe, settings=trial.settings).fit(fold.train, run)
    modes = {"online": recognise_online}
    if ACAUSAL_FILE in model.files:
        modes["offline"] = PHASES.apply

    def timeline(mode: str, op: Operation) -> Timeline:
        arrays = modes[mode](model, op.features(model.encoder), op.times_s, op.duration_s)
        return to_timeline(model, arrays, op.duration_s)

    return {mode: {op.name: timeline(mode, op) for op in fold.test} for mode in modes}


def main() -> None:
    arguments = parse(__doc__, list(FOLDS))
    variants = ON_TOOLS if arguments.table == "tools" else ON_VIDEO
    trials = [
        Trial(arguments.table, fold, seed, variant, recipe, settings(own) | arguments.set)
        for seed in range(arguments.seeds)
        for fold in range(FOLDS[arguments.table])
        for variant, (recipe, own) in variants.items()
    ]
    found: dict[tuple[str, str], dict[int, Timelines]] = {}
    for trial, result in run_trials(trials, carry_out, arguments):
        for mode, timelines in result.items():
            found.setdefault((trial.variant, mode), {}).setdefault(trial.seed, {}).update(timelines)

    tested = (op for fold in folds(arguments.table, arguments.folder) for op in fold.test)
    truth, rows, lengths = {op.name: op.phases for op in tested}, [], []
    for (variant, mode), by_seed in found.items():
        whole = [timelines for timelines in by_seed.values() if len(timelines) == len(truth)]
        if scores := [score_phases(truth, timelines) for timelines in whole]:
            lengths = list(scores[0].accuracy_by_length)
            rows.append([
                *(variant, mode, len(scores), mean_and_range([each.accuracy for each in scores])),
                *np.mean([[getattr(each, name) for name in SCORES] for each in scores], axis=0),
                *np.mean([list(each.accuracy_by_length.values()) for each in scores], axis=0),
            ])  # fmt: skip
    header = "Model, Mode, Seeds, Accuracy, Precision, Recall, F1 (Ban), Jaccard, Edit"
    print_table([*header.split(", "), *lengths], rows)


if __name__ == "__main__":
    main()
