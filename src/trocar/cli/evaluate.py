"""`evaluate phases` and `evaluate search`."""

from pathlib import Path
from typing import Annotated

import typer

from trocar.cli.evaluate_tables import print_phases, print_search
from trocar.cli.options import (
    JsonOption,
    LibraryOption,
    RecipeOption,
    SeedOption,
    SettingsOption,
    open_library,
    parse_pairs,
)
from trocar.cli.terminal import print_json, showing_progress, tell
from trocar.errors import UsageError

app = typer.Typer()
tasks = typer.Typer(no_args_is_help=True, help="Cross-validate on the library's labels.")
app.add_typer(tasks, name="evaluate")

TestOption = Annotated[
    list[str] | None, typer.Option(metavar="GLOB", help="One fixed split. Repeatable.")
]
TrainOption = Annotated[
    list[str] | None, typer.Option(metavar="GLOB", help="With --test. Default: all others.")
]
SplitOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="A table or JSON of each case's fold, or train, val or test."
    ),
]
SeedsOption = Annotated[
    str,
    typer.Option(metavar="N|LIST", help="Train N times from --seed on, or with seeds such as 3,7."),
]
FiguresOption = Annotated[Path | None, typer.Option(metavar="DIR", help="Draw figures into it.")]
FormatOption = Annotated[str, typer.Option(help="Of the figures: pdf, svg or png.")]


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
    split: SplitOption = None,
    protocol: Annotated[str, typer.Option(help="strict, relaxed or official.")] = "strict",
    online: Annotated[
        bool, typer.Option("--online", help="Tables of the causal model, not the offline one.")
    ] = False,
    details: Annotated[
        bool, typer.Option("--details", help="Also each operation, and the confusion matrix.")
    ] = False,
    seed: SeedOption = 0,
    seeds: SeedsOption = "1",
    predictions: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write files for `trocar score` into it.")
    ] = None,
    figures: FiguresOption = None,
    format: FormatOption = "pdf",
    names: Annotated[
        bool, typer.Option("--names", help="Cases' names in the figures, not their aliases.")
    ] = False,
    as_json: JsonOption = False,
    library: LibraryOption = None,
) -> None:
    """Score phase recognition on labelled cases that training has not seen.

    Each fold trains from the start, and the library's models stay as they are. `trocar score
    --help` explains the protocols. --json has the offline scores at the top, the causal ones under
    `online`, and every timeline under `cases`.

    A split file has a case column beside train, val or test, or beside a fold number. As JSON it is
    {"train": [...], "test": [...]}, or a list of those. Cases marked val are never trained on, and
    are tested only if none is marked test.

    With several seeds, scores are means over them, and `over_seeds` has the spread. Predictions
    carry the cases' names. For Chinese, Japanese or Korean labels, draw figures as svg.
    """
    _check_outputs(figures, predictions, format=format)
    with showing_progress() as progress:
        evaluation = open_library(library).evaluate_phases(
            procedure=procedure,
            recipe=recipe,
            settings=parse_pairs(settings),
            by=by,
            folds=folds,
            test=test or (),
            train=train or (),
            split=split,
            protocol=protocol,
            seed=seed,
            seeds=_parse_seeds(seeds),
            progress=progress,
            on_note=tell,
        )
    if as_json:
        print_json(evaluation.to_dict())
    else:
        print_phases(evaluation, online=online, details=details)
    if predictions:
        _tell_written(evaluation.write_predictions(predictions))
    if figures:
        _tell_written(evaluation.draw(figures, format=format, aliased=not names))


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
    split: SplitOption = None,
    window: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="0 keeps spans whole. Default: 20, or 0 by clip."),
    ] = None,
    seed: SeedOption = 0,
    seeds: SeedsOption = "1",
    figures: FiguresOption = None,
    format: FormatOption = "pdf",
    as_json: JsonOption = False,
    library: LibraryOption = None,
) -> None:
    """Train on half of the labelled cases, and score search among the others.

    Each window of a tested case is a query against those of the other tested operations, and a hit
    is right if it has the query's label. A "moment" is described within its case, and a "clip"
    alone. Clips among clips is the papers' measure. `help(trocar.metrics.RankingScores)` in Python
    defines each score.

    With --by clip, one operation may be on both sides of the split, which flatters every method.
    """
    _check_outputs(figures, format=format)
    with showing_progress() as progress:
        evaluation = open_library(library).evaluate_search(
            recipe=recipe,
            settings=parse_pairs(settings),
            by=by,
            splits=splits,
            test=test or (),
            train=train or (),
            split=split,
            window_s=window,
            seed=seed,
            seeds=_parse_seeds(seeds),
            progress=progress,
            on_note=tell,
        )
    if as_json:
        print_json(evaluation.to_dict())
    else:
        print_search(evaluation)
    if figures:
        _tell_written(evaluation.draw(figures, format=format))


def _parse_seeds(text: str) -> int | list[int]:
    try:
        return [int(one) for one in text.rstrip(",").split(",")] if "," in text else int(text)
    except ValueError:
        raise UsageError(f"--seeds takes a count, or a list such as 0,1,2; not {text!r}") from None


def _check_outputs(*folders: Path | None, format: str) -> None:
    """Now, and not after hours of training."""
    from trocar.figures import check_format
    from trocar.outputs import check_folder

    check_format(format)
    for folder in filter(None, folders):
        check_folder(folder)


def _tell_written(files: list[Path]) -> None:
    tell(f"Wrote {', '.join(file.name for file in files)} in {files[0].parent}")
