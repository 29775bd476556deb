"""`trocar evaluate search`."""

from collections.abc import Mapping
from typing import Annotated, Any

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
from trocar.cli.terminal import print_json, print_table, showing_progress

app = typer.Typer()

_MODES = {
    "moments": "moment, among moments",
    "clip_to_moments": "clip, among moments",
    "clips": "clip, among clips",
}


@app.command()
def search(
    recipe: RecipeOption = "default",
    settings: SettingsOption = None,
    by: Annotated[
        str, typer.Option(help="Split by operation, by clip (as Kumar et al. do) or by a field.")
    ] = "operation",
    splits: Annotated[int, typer.Option(metavar="N", help="Each one trains afresh.")] = 3,
    test: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="One fixed split. Repeatable.")
    ] = None,
    train: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="With --test. Default: all others.")
    ] = None,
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
        _print_scores(evaluation.to_dict())


def _print_scores(result: Mapping[str, Any]) -> None:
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
