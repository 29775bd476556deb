"""`trocar score`."""

import math
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trocar.cli.labels import FpsOption, UnitOption
from trocar.cli.options import JsonOption, LibraryOption, open_library
from trocar.cli.terminal import print_json, print_table, tell

if TYPE_CHECKING:
    from trocar.metrics import Difference, PhaseScores

app = typer.Typer()
_PER_PHASE = ("precision", "recall", "f1", "jaccard")


@app.command()
def score(
    truth: Annotated[Path, typer.Argument(help="A label file or a folder of them.")],
    predicted: Annotated[
        Path | None,
        typer.Argument(help="Another. Without it: the agreement of the people in TRUTH."),
    ] = None,
    protocol: Annotated[str, typer.Option(help="strict, relaxed or official.")] = "strict",
    fps: FpsOption = None,
    predicted_fps: Annotated[
        float | None, typer.Option(help="The predictions' rate, where it is another.")
    ] = None,
    unit: UnitOption = None,
    track: Annotated[str, typer.Option(help="The track to score.")] = "phase",
    baseline: Annotated[
        Path | None, typer.Option(help="A second model's predictions, to compare with.")
    ] = None,
    background: Annotated[str | None, typer.Option(help="A label that forms no segments.")] = None,
    details: Annotated[
        bool, typer.Option("--details", help="Also each operation, and the confusion matrix.")
    ] = False,
    as_json: JsonOption = False,
    library: LibraryOption = None,
) -> None:
    """Score label files against the truth. TRUTH alone may also be a case of the library."""
    from trocar.scoring import score_agreement, score_files

    is_no_file = not (predicted or baseline or truth.exists())
    if is_no_file and (opened := open_library(library)).exists:
        sets = opened.label_sets(cases=[str(truth)], track=track)
        scoring = score_agreement(sets, protocol=protocol, background=background)
    else:
        scoring = score_files(
            truth,
            predicted,
            baseline=baseline,
            protocol=protocol,
            fps=fps,
            predicted_fps=predicted_fps,
            unit=unit,
            track=track,
            background=background,
        )
    for note in scoring.notes:
        tell(note)
    if as_json:
        extra: dict[str, object] = {"unpredicted": scoring.unpredicted}
        if scoring.agreement:
            extra["agreement"] = scoring.agreement
        if scoring.difference:
            extra["difference"] = {name: asdict(one) for name, one in scoring.difference.items()}
        print_json(scoring.scores.to_dict() | extra)
    else:
        print_scores(scoring.scores, of="pair" if scoring.agreement else "operation")
        if scoring.agreement:
            pairs = [[pair, _figure(share)] for pair, share in scoring.agreement.items()]
            _print_block(["of the time that either labelled", "agreement"], pairs)
        if details:
            print_operations(scoring.scores)
            print_confusion(scoring.scores)
        if scoring.difference:
            _print_difference(scoring.difference)
    if scoring.unpredicted:
        tell(f"trocar: not scored, for want of a prediction: {', '.join(scoring.unpredicted)}")
        raise typer.Exit(1)


def print_scores(scores: "PhaseScores", *, of: str = "operation") -> None:
    count = len(scores.operations)
    over = f"{count} {of}s; percent, with the standard deviation over them"
    print(f"{scores.protocol.capitalize()} protocol, {over if count > 1 else f'1 {of}; percent'}")
    rows = [
        [phase, *(_figure(by[name].mean, by[name].sd) for name in _PER_PHASE)]
        for phase, by in scores.phases.items()
    ]
    rows.append(["mean of phases", *(_figure(getattr(scores, name)) for name in _PER_PHASE)])
    _print_block(["phase", *_PER_PHASE], rows)
    overlaps = "/".join(map(str, scores.segmental_f1))
    _print_block(
        ["accuracy", _figure(scores.accuracy, scores.sd["accuracy"])],
        [
            ["edit score", _figure(scores.edit, scores.sd["edit"])],
            [f"F1@{overlaps}", " / ".join(map(_figure, scores.segmental_f1.values()))],
            ["transitions within 10 s", _figure(scores.transition_accuracy)],
            ["midpoints", _figure(scores.midpoint_accuracy)],
            ["Cohen's kappa", _figure(scores.kappa)],
            ["segments, true / predicted", f"{scores.true_segments} / {scores.predicted_segments}"],
        ],
    )
    by_length = scores.accuracy_by_length
    _print_block(["segment length", *by_length], [["accuracy", *map(_figure, by_length.values())]])


def print_operations(scores: "PhaseScores") -> None:
    rows = [[name, *map(_figure, row.values())] for name, row in scores.operations.items()]
    _print_block(["", *scores.sd], rows)


def print_confusion(scores: "PhaseScores") -> None:
    """Each row in percent of its true phase; the columns are numbered as the rows are."""
    rows = scores.confusion_s
    guessed = [label for row in rows.values() for label, time_s in row.items() if time_s]
    labels = list(dict.fromkeys([*rows, *guessed]))
    _print_block(
        [
            "true, by predicted",
            *(str(n) if n <= len(rows) else label or "none" for n, label in enumerate(labels, 1)),
        ],
        [
            [f"{n} {true}", *(_figure(100 * row[label] / sum(row.values())) for label in labels)]
            for n, (true, row) in enumerate(rows.items(), start=1)
        ],
    )


def _print_difference(difference: dict[str, "Difference"]) -> None:
    rows = [
        [name, f"{one.mean:+.2f}", f"{one.low:+.2f} to {one.high:+.2f}"]
        for name, one in difference.items()
    ]
    _print_block(["against the baseline", "difference", "95% interval"], rows)


def _print_block(header: list[str], rows: Iterable[list[str]]) -> None:
    print()
    print_table(header, rows, right=header[1:])


def _figure(value: float, sd: float = math.nan) -> str:
    return "-" if math.isnan(value) else f"{value:.2f}" + f" ({sd:4.1f})" * (not math.isnan(sd))
