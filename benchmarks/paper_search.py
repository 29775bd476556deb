"""The search recipe of Kumar et al., and its ablations.

suturing: train on surgeons B-E; each gesture of F-I, as a cut clip, against those of other trials.
cholec: 20 s windows; train on three operations and search between the other two, for the five
pairs of neighbours by name, so that each operation is tested twice.
"""

from pathlib import Path
from statistics import fmean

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
from trocar.tasks.search import SEARCH
from trocar.tasks.search.evaluation import score_model
from trocar.tasks.search.scoring import WINDOW_S, Scores
from trocar.tasks.trainer import Trainer
from trocar.training import Run
from trocar.training.model_file import write_model
from trocar.training.splits import fixed_split

VARIANTS = {
    "whole": "",
    "mean": "pooling=mean",
    "max": "pooling=max",
    "triplet": "loss=triplet",
    "cross-entropy": "loss=cross-entropy",
    "lstm": "temporal=lstm",
    "t8": "frames=8",
    "t16": "frames=16",
    "t32": "frames=32",
    "resnet-alone": "temporal=none frames=1",
    "untrained": "weights=untrained",
    "frozen": "weights=frozen",
    "stock": "weights=frozen temporal=none epochs=0",
}
MODEL_FILE = "suturing-paper.trocar"  # the whole method, for paper_uncut
FOLDS = {"suturing": 1, "cholec": 5}


def carry_out(trial: Trial, folder: Path, run: Run) -> Scores:
    if trial.dataset == "suturing":
        fold, window_s = surgeons_split(folder), None
    else:
        ring = filmed("cholec", folder)
        pair = ring[trial.fold], ring[trial.fold - 1]
        fold, window_s = fixed_split(ring, test=[one.name for one in pair]), WINDOW_S
    model = Trainer(SEARCH, recipe="paper", settings=trial.settings).fit(fold.train, run)
    if (trial.dataset, trial.variant, trial.settings.get("weights")) == ("suturing", "whole", None):
        write_model(model, folder / MODEL_FILE)
    return score_model(model, fold.test, window_s=window_s)


def main() -> None:
    arguments = parse(__doc__, list(FOLDS))
    trials = [
        Trial(arguments.table, fold, seed, variant, "paper", arguments.set | settings(own))
        for seed in range(arguments.seeds)
        for fold in range(FOLDS[arguments.table])
        for variant, own in VARIANTS.items()
    ]
    found: dict[str, dict[int, list[Scores]]] = {}
    for trial, scores in run_trials(trials, carry_out, arguments):
        found.setdefault(trial.variant, {}).setdefault(trial.seed, []).append(scores)

    rows = []
    for variant, by_seed in found.items():
        whole = [splits for splits in by_seed.values() if len(splits) == FOLDS[arguments.table]]
        for mode in ("moments", "clips") if whole else ():
            every = [scores[mode] for splits in whole for scores in splits]
            rows.append([
                *(variant, mode, len(whole)),
                mean_and_range([fmean(each[mode].map for each in splits) for splits in whole]),
                fmean(scores.map_kumar for scores in every),
                fmean(scores.map_over_classes for scores in every),
                fmean(scores.precision_at[10] for scores in every),
            ])  # fmt: skip
    print_table(
        ["Model", "Among", "Seeds", "mAP", "Eq. 16", "mAP over classes", "Precision@10"], rows
    )


if __name__ == "__main__":
    main()
