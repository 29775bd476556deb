"""The phase recipes of both papers, a plain LSTM, and the ablation of Ban et al.

cholec: five cholecystectomies, each left out in turn. suturing: each surgeon left out, at 5 Hz.
tools: the tool signals of Cholec80, train 1-40 and test 41-80.
"""

from dataclasses import replace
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
)
from benchmarks.search_footage import data
from trocar.tasks.phases import PHASES
from trocar.tasks.phases.evaluation import Evaluation, Prediction, predict
from trocar.tasks.trainer import Trainer
from trocar.timeline import PHASE_TRACK, Timeline
from trocar.training import Operation, Run
from trocar.training.splits import Fold, cross_validation
from trocar.workflows import CHOLEC80_PHASES

PLAIN = "hmm=off csl=off gabor=off"
ON_VIDEO = {"ssm": ("paper", ""), "lstm": ("paper", PLAIN), "hybrid": ("hybrid", "")}
ON_TOOLS = {
    "lstm": ("paper", f"weights=frozen {PLAIN}"),
    "hmm": ("paper", "weights=frozen acausal=off csl=off gabor=off"),
    "gabor": ("paper", "weights=frozen acausal=off hmm=off csl=off"),
    "csl": ("paper", "weights=frozen acausal=off hmm=off gabor=off"),
    "ssm": ("paper", "weights=frozen"),
}
FOLDS = {"cholec": 5, "suturing": 8, "tools": 1}


@cache
def folds(dataset: str, folder: Path) -> list[Fold]:
    if dataset == "tools":
        signals = np.load(data("cholec80/all80_tools_and_phases.npz"))
        operations = tuple(_signalled(f"video{number:02}", signals) for number in range(1, 81))
        return [Fold("41-80", operations[:40], operations[40:])]
    by = "surgeon" if dataset == "suturing" else None
    return cross_validation(filmed(dataset, folder), by=by)


def _signalled(name: str, signals: np.lib.npyio.NpzFile) -> Operation:
    features = signals[f"{name}_tools"][:, None, None].astype(np.float16)
    seconds = len(features)
    times_s = np.arange(seconds, dtype=float)
    phases = signals[f"{name}_phase"]
    truth = Timeline.from_samples(times_s, phases, labels=CHOLEC80_PHASES, end_s=seconds)
    return Operation(name, name, seconds, times_s, [], lambda _: features, {PHASE_TRACK: truth})


def carry_out(trial: Trial, folder: Path, run: Run) -> dict[str, list[Prediction]]:
    """The predictions with the HMM's smoothing and without, since training does not use it."""
    fold = folds(trial.dataset, folder)[trial.fold]
    model = Trainer(PHASES, recipe=trial.recipe, settings=trial.settings).fit(fold.train, run)
    rough = dict(model.about["settings"], smoothing=False)
    models = {"off": replace(model, about={**model.about, "settings": rough})}
    if trial.recipe == "paper":
        models["on"] = model
    return {name: [predict(each, op) for op in fold.test] for name, each in models.items()}


def main() -> None:
    arguments = parse(__doc__, list(FOLDS))
    variants = ON_TOOLS if arguments.table == "tools" else ON_VIDEO
    trials = [
        Trial(arguments.table, fold, seed, variant, recipe, settings(own) | arguments.set)
        for seed in range(arguments.seeds)
        for fold in range(FOLDS[arguments.table])
        for variant, (recipe, own) in variants.items()
    ]
    found: dict[tuple[str, str], dict[int, list[Prediction]]] = {}
    for trial, result in run_trials(trials, carry_out, arguments):
        for smoothing, predictions in result.items():
            by_seed = found.setdefault((trial.variant, smoothing), {})
            by_seed.setdefault(trial.seed, []).extend(predictions)

    rows, lengths = [], []
    for (variant, smoothing), by_seed in found.items():
        for mode in ("online", "offline"):
            scores = [getattr(Evaluation(variant, each), mode) for each in by_seed.values()]
            lengths = list(scores[0].accuracy_by_length)
            rows.append([
                *(variant, mode, smoothing, f"{len(scores[0].operations)} x {len(scores)}"),
                mean_and_range([each.accuracy for each in scores]),
                *np.mean([[each.jaccard, each.f1, each.edit] for each in scores], axis=0),
                np.mean([each.predicted_segments / each.true_segments for each in scores]),
                *np.mean([list(each.accuracy_by_length.values()) for each in scores], axis=0),
            ])  # fmt: skip
    header = "Model, Mode, Smoothing, Cases x seeds, Accuracy, Jaccard, F1, Edit, Segments / true"
    print_table([*header.split(", "), *lengths], rows)


if __name__ == "__main__":
    main()
