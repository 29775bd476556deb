"""`phases` and `live`."""

from dataclasses import asdict
from typing import Annotated

import typer

from trocar.cli.options import (
    CaseArgument,
    JsonOption,
    LibraryOption,
    open_library,
)
from trocar.cli.terminal import print_json, print_table, showing_progress, tell
from trocar.clock import format_time

app = typer.Typer()


@app.command()
def phases(
    case: CaseArgument,
    online: Annotated[
        bool, typer.Option("--online", help="What the causal model knew at each moment.")
    ] = False,
    predicted: Annotated[
        bool, typer.Option("--predicted", help="The model's, even where a person has labelled.")
    ] = False,
    as_json: JsonOption = False,
    library: LibraryOption = None,
) -> None:
    """Show a case's timeline: a person's labels where there are any, else the model's."""
    opened = open_library(library)
    with showing_progress() as progress:
        timeline = opened.phases(case, online=online, predicted=predicted, progress=progress)
    found = opened.case(case)
    if as_json:
        print_json({"case": found.name, "spans": [asdict(span) for span in timeline]})
        return

    from trocar.cli.ribbon import print_ribbons

    print_ribbons({"": timeline}, duration_s=found.duration_s, labels=timeline.labels)
    print()
    print_table(
        ["Start", "End", "Length", "Phase", "From", "Confidence"],
        [
            (
                *map(format_time, (span.start_s, span.end_s, span.duration_s)),
                span.label,
                span.source,
                "" if span.confidence is None else f"{span.confidence:.0%}",
            )
            for span in timeline
        ],
        right=["Start", "End", "Length", "Confidence"],
    )


@app.command()
def live(
    source: Annotated[
        str, typer.Argument(metavar="SOURCE", help="A capture device, stream address or file.")
    ],
    alert: Annotated[
        list[str] | None, typer.Option(metavar="PHASE", help="Alert on entering it. Repeatable.")
    ] = None,
    realtime: Annotated[
        bool, typer.Option("--realtime", help="Play a file at its own speed, as a camera would.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", hidden=True)] = True,
    library: LibraryOption = None,
) -> None:
    """Follow an operation as it happens, printing one JSON line an event."""
    opened = open_library(library)
    for event in opened.live(source, alert=alert or [], realtime=realtime or None, on_note=tell):
        print_json(asdict(event))
