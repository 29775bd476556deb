"""`train`, `models` and `resample`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trocar.cli.options import (
    ClusterOption,
    JsonOption,
    LibraryOption,
    RecipeOption,
    SeedOption,
    SettingsOption,
    choose_library,
    open_library,
    parse_pairs,
)
from trocar.cli.terminal import as_text, print_json, print_table, showing_progress, tell

if TYPE_CHECKING:
    from trocar.library.modelling.managing import ModelSummary

app = typer.Typer()
models_app = typer.Typer()
app.add_typer(models_app, name="models")

ModelArgument = Annotated[
    str,
    typer.Argument(
        metavar="MODEL", help="Its number or id, or the name of a task for the one in use."
    ),
]


@app.command()
def train(
    task: Annotated[
        str | None,
        typer.Argument(metavar="[phases|search|presence]", help="All, if none is named."),
    ] = None,
    procedure: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only its phases. Default: each procedure's.")
    ] = None,
    recipe: RecipeOption = "default",
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="CASE", help="Learn nothing from it. Repeatable.")
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Refit after a few corrections, keeping the encoder.")
    ] = False,
    settings: SettingsOption = None,
    seed: SeedOption = 0,
    cluster: ClusterOption = None,
    as_json: JsonOption = False,
    library: LibraryOption = None,
) -> None:
    """Learn from the labels, and apply the result to every case.

    Phases and search share one tuned encoder, so training either refits the other. With no labels,
    only search is trained. A full training ends by encoding every case again, which is most of the
    time in a large library.

    The scores are of operations that were held out, and need three labelled ones. Search has scores
    only after a full training of phases.

    The recipes `paper` and `hybrid` are the published methods, and for search `stock` goes back to
    no training. docs/methods has each recipe's settings.
    """
    with showing_progress() as progress:
        results = open_library(library).train(
            task,
            procedure=procedure,
            recipe=recipe,
            exclude=exclude or [],
            settings=parse_pairs(settings),
            seed=seed,
            quick=quick,
            cluster=cluster,
            progress=progress,
            on_note=tell,
        )
    for result in results:
        _announce(result.model, quietly=as_json)
        if not as_json and result.previous and result.previous.estimate:
            print(f"  before: {_estimate(result.previous)}")
    if as_json:
        print_json({"trained": [asdict(result) for result in results]})


@app.command()
def resample(
    rate: Annotated[float, typer.Option(metavar="HZ", help="Frames to keep a second.")],
    cluster: ClusterOption = None,
    library: LibraryOption = None,
) -> None:
    """Index every recording again at another rate, keeping the labels.

    The library serves at the old rate until every case is ready. A case whose recording is away
    keeps its old frames until `check` finds it back.
    """
    with showing_progress() as progress:
        away = open_library(library).resample(rate, cluster=cluster, progress=progress)
    for case in away:
        tell(f"{case} keeps its frames, since its recording is away; once back, run `trocar check`")
    print(f"The library is at {rate:g} Hz. `trocar train` fits the models to it.")


@models_app.callback(invoke_without_command=True)
def models(
    context: typer.Context, as_json: JsonOption = False, library: LibraryOption = None
) -> None:
    """List, switch, export and import models."""
    if context.invoked_subcommand is None:
        list_models(as_json, library)
    else:
        choose_library(library)


@models_app.command("list")
def list_models(as_json: JsonOption = False, library: LibraryOption = None) -> None:
    """List the models. A star marks those in use."""
    listed = open_library(library).models()
    if as_json:
        print_json({"models": [asdict(model) for model in listed]})
        return
    print_table(
        ["", "Model", "Task", "Recipe", "Origin", "Saved", "Held-out estimate"],
        [
            (
                "*" if model.active else "",
                model.number,
                _serves(model),
                model.recipe,
                model.origin,
                model.saved_at,
                _estimate(model),
            )
            for model in listed
        ],
        right=["Model"],
    )


@models_app.command()
def use(model: ModelArgument, cluster: ClusterOption = None, library: LibraryOption = None) -> None:
    """Switch to a model. The present one serves until every case is ready."""
    with showing_progress() as progress:
        chosen = open_library(library).use_model(model, cluster=cluster, progress=progress)
    _announce(chosen)


@models_app.command()
def export(
    model: ModelArgument,
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="FILE", dir_okay=False, help="Such as chole.trocar."
        ),
    ],
    library: LibraryOption = None,
) -> None:
    """Write a model to a file. It holds no frames and no case names."""
    open_library(library).export_model(model, output)
    print(f"Wrote {output}")


@models_app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="From `models export`.")],
    cluster: ClusterOption = None,
    library: LibraryOption = None,
) -> None:
    """Take in an exported model, and switch to it.

    A phase model takes over for its own procedure only. It keeps its own encoder, and works best at
    the rate that it was trained at.
    """
    with showing_progress() as progress:
        imported = open_library(library).import_model(file, cluster=cluster, progress=progress)
    _announce(imported)


@models_app.command()
def remove(model: ModelArgument, library: LibraryOption = None) -> None:
    """Erase a model that is not in use."""
    open_library(library).remove_model(model)
    print("Removed")


def _announce(model: "ModelSummary", *, quietly: bool = False) -> None:
    if not quietly:
        print(as_text(f"Model {model.number} ({model.recipe}) now serves {_serves(model)}."))
        if model.estimate:
            print(as_text(f"  held out: {_estimate(model)}"))
    for note in model.notes:
        tell(note)


def _serves(model: "ModelSummary") -> str:
    return f"{model.task} of {model.procedure}" if model.procedure else model.task


def _estimate(model: "ModelSummary") -> str:
    return ", ".join(
        f"{name} {value:.1f}" if isinstance(value, float) else f"{name} {value}"
        for name, value in (model.estimate or {}).items()
    )
