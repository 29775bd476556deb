"""`trocar evaluate phases`."""

from typing import TYPE_CHECKING, Annotated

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
from trocar.cli.score import print_confusion, print_operations, print_scores
from trocar.cli.terminal import as_text, print_json, print_table, showing_progress

if TYPE_CHECKING:
    from trocar.phases.evaluation import Evaluation

app = typer.Typer()


@app.command()
def phases(
    recipe: RecipeOption = "default",
    settings: SettingsOption = None,
    by: Annotated[
        str, typer.Option(help="Leave out each operation, or each value of this field.")
    ] = "operation",
    folds: Annotated[int, typer.Option(metavar="N", help="At most. Each trains afresh.")] = 10,
    test: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="One fixed split. Repeatable.")
    ] = None,
    train: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="With --test. Default: all others.")
    ] = None,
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
