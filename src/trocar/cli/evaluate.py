"""`evaluate phases` and `evaluate search`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

import typer

from trocar.cli.options import (
    JsonOption,
    LibraryOption,
    RecipeOption,
    SeedOption,
    SettingsOption,
    open_library,
    parse_pairs,
)
from trocar.cli.score_tables import print_confusion, print_operations, print_scores
from trocar.cli.terminal import as_text, print_json, print_table, showing_progress

if TYPE_CHECKING:
    from trocar.tasks.phases.evaluation import Evaluation

app = typer.Typer()
tasks = typer.Typer(no_args_is_help=True, help="Cross-validate on the library's labels.")
app.add_typer(tasks, name="evaluate")

TestOption = Annotated[
    list[str] | None, typer.Option(metavar="GLOB", help="One fixed split. Repeatable.")
]
TrainOption = Annotated[
    list[str] | None, typer.Option(metavar="GLOB", help="With --test. Default: all others.")
]

_MODES = {
    "moments": "moment, among moments",
    "clip_to_moments": "clip, among moments",
    "clips": "clip, among clips",
}


@tasks.command()
def phases(
    procedure: Annotated[
        str | None, typer.Option(metavar="NAME", help="Of several labelled ones.")
    ] = None,
    recipe: RecipeOption = "default",
    settings: SettingsOption = None,
    by: Annotated[
        str, typer.Option(help="Leave out each operation, or each value of this field.")
    ] = "operation",
    folds: Annotated[int, typer.Option(metavar="N", help="At most. Each trains afresh.")] = 10,
    test: TestOption = None,
    train: TrainOption = None,
    protocol: Annotated[str, typer.Option(help="strict, relaxed or official.")] = "strict",
    online: Annotated[
        bool, typer.Option("--online", help="Tables of the causal model, not the offline one.")
    ] = False,
    details: Annotated[
        bool, typer.Option("--details", help="Also each operation, and the confusion matrix.")
    ] = False,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
    library: LibraryOption = None,
) -> None:
    """Score phase recognition on labelled cases that training has not seen."""
    with showing_progress() as progress:
        evaluation = open_library(library).evaluate_phases(
            procedure=procedure,
            recipe=recipe,
            settings=parse_pairs(settings),
            by=by,
            folds=folds,
            test=test or (),
            train=train or (),
            protocol=protocol,
            seed=seed,
            progress=progress,
        )
    if as_json:
        print_json(evaluation.to_dict())
        return
    _print_timelines(evaluation)
    scores = evaluation.online if online else evaluation.offline
    print(f"\nThe {'online' if online else 'offline'} model. ", end="")
    print_scores(scores)
    if details:
        print_operations(scores)
        print_confusion(scores)
    _print_summary(evaluation)


@tasks.command()
def search(
    recipe: RecipeOption = "default",
    settings: SettingsOption = None,
    by: Annotated[
        str, typer.Option(help="Split by operation, by clip (as Kumar et al. do) or by a field.")
    ] = "operation",
    splits: Annotated[int, typer.Option(metavar="N", help="Each one trains afresh.")] = 3,
    test: TestOption = None,
    train: TrainOption = None,
    window: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="0 keeps spans whole. Default: 20, or 0 by clip."),
    ] = None,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
    library: LibraryOption = None,
) -> None:
    """Train on half of the labelled cases, and score search among the others."""
    with showing_progress() as progress:
        evaluation = open_library(library).evaluate_search(
            recipe=recipe,
            settings=parse_pairs(settings),
            by=by,
            splits=splits,
            test=test or (),
            train=train or (),
            window_s=window,
            seed=seed,
            progress=progress,
        )
    if as_json:
        print_json(evaluation.to_dict())
    else:
        _print_rankings(evaluation.to_dict())


def _print_timelines(evaluation: "Evaluation") -> None:
    from trocar.cli.ribbon import print_ribbons
    from trocar.metrics import phase_order

    labels = phase_order(one.truth for one in evaluation.predictions)
    for one in evaluation.predictions:
        print(as_text(one.case))
        print_ribbons(
            {"truth": one.truth, "offline": one.offline, "online": one.online},
            duration_s=one.duration_s,
            labels=labels,
            key=one is evaluation.predictions[-1],
        )


def _print_summary(evaluation: "Evaluation") -> None:
    header = ["", "accuracy", "jaccard", "edit score", "calibration error"]
    rows = [
        [mode, *(f"{figure:.2f}" for figure in figures)]
        for mode, scores in {"offline": evaluation.offline, "online": evaluation.online}.items()
        for figures in [
            (scores.accuracy, scores.jaccard, scores.edit, evaluation.calibration_error(mode))
        ]
    ]
    print()
    print_table(header, rows, right=header[1:])


def _print_rankings(result: Mapping[str, Any]) -> None:
    models = {result["recipe"]: result["modes"], "stock": result["stock"]}
    figures = ["mAP", "SD", "over labels", "eq. 16", *(f"P@{k}" for k in result["precision_at"])]
    rows = [
        [model, _MODES[mode], *map(_percent, _figures(scores))]
        for model, modes in models.items()
        for mode, scores in modes.items()
    ]
    print_table(["Model", "Query", *figures], rows, right=figures)
    print()
    by_label = [
        [label, *(_percent(modes["moments"]["per_class_ap"][label]) for modes in models.values())]
        for label in result["per_class_ap"]
    ]
    print_table(["AP of moments", *models], by_label, right=models)
    print(f"\nIn percent. Splits: {len(result['splits'])}. Queries: {result['queries']}.")


def _figures(scores: Mapping[str, Any]) -> list[float | None]:
    names = ("map", "map_sd", "map_over_classes", "map_kumar")
    return [*(scores[name] for name in names), *scores["precision_at"].values()]


def _percent(value: float | None) -> str:
    return "" if value is None else f"{value:.1f}"
