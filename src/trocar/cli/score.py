"""`trocar score`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trocar.cli import score_tables
from trocar.cli.options import FpsOption, JsonOption, LibraryOption, UnitOption, open_library
from trocar.cli.terminal import print_json, print_table, tell
from trocar.clock import format_time

if TYPE_CHECKING:
    from trocar.metrics.annotators import Agreement

app = typer.Typer()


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
    """Score label files against the truth. TRUTH alone may also be a case of the library.

    Files are paired by name. A true file with no prediction is left out, and the exit code is 1.
    `help(trocar.metrics.PhaseScores)` in Python defines each score.

    Under the strict protocol a moment is right only if it has the true phase. `relaxed` also
    forgives the neighbouring phase within 10 s of a change. `official` is `relaxed` with the slip
    of Cholec80's own script, which published tables carry. Compare only scores of one protocol.

    --baseline gives the difference with a 95% interval, by a bootstrap over operations. With a
    handful of operations, that interval is too narrow.
    """
    from trocar.labels.names import track_name
    from trocar.scoring import score_agreement, score_files
    from trocar.timeline import PHASE_TRACK

    differing = {}
    is_no_file = not (predicted or baseline or truth.exists())
    if is_no_file and (opened := open_library(library)).exists:
        sets = opened.label_sets(cases=[str(truth)], track=track)
        scoring = score_agreement(sets, protocol=protocol, background=background)
        if track_name(track) == PHASE_TRACK:
            differing = {
                " / ".join(name or "unnamed" for name in pair): one
                for pair, one in opened.agreement(str(truth)).pairs.items()
            }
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
        if differing:
            extra["annotators"] = {pair: asdict(one) for pair, one in differing.items()}
        if scoring.difference:
            extra["difference"] = {name: asdict(one) for name, one in scoring.difference.items()}
        print_json(scoring.scores.to_dict() | extra)
    else:
        score_tables.print_scores(scoring.scores, of="pair" if scoring.agreement else "operation")
        if scoring.agreement:
            score_tables.print_agreement(scoring.agreement)
        for pair, one in differing.items():
            _print_disagreements(pair, one)
        if details:
            score_tables.print_operations(scoring.scores)
            score_tables.print_confusion(scoring.scores)
        if scoring.difference:
            score_tables.print_difference(scoring.difference)
    if scoring.unpredicted:
        tell(f"trocar: not scored, for want of a prediction: {', '.join(scoring.unpredicted)}")
        raise typer.Exit(1)


def _print_disagreements(pair: str, agreement: "Agreement") -> None:
    rows = [
        [format_time(one.start_s), format_time(one.end_s), one.first or "", one.second or ""]
        for one in agreement.disagreements
    ]
    if rows:
        print_table([f"{pair} differ from", "to", "first", "second"], rows)
