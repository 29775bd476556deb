"""`trocar find`."""

from pathlib import Path
from typing import Annotated

import typer

from trocar.cli.clip import CaptionsOption, SummaryOption, clip_as_json, print_account
from trocar.cli.options import (
    FieldOption,
    JsonOption,
    LibraryOption,
    Repeated,
    WithinOption,
    open_library,
    parse_fields,
)
from trocar.cli.terminal import print_json, print_table, showing_progress, tell
from trocar.clock import format_time
from trocar.errors import UsageError

app = typer.Typer()


@app.command()
def find(
    words: Annotated[list[str], typer.Argument(metavar="NAME", help="A name, or part of one.")],
    within: WithinOption = None,
    field: FieldOption = None,
    phase: Annotated[
        Repeated, typer.Option(metavar="NAME", help="Only in one of these phases. Repeatable.")
    ] = None,
    collect: Annotated[
        str | None, typer.Option(metavar="NAME", help="Add the hits to this collection.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Export the hits as one MP4."),
    ] = None,
    captions: CaptionsOption = False,
    summary: SummaryOption = None,
    as_json: JsonOption = False,
    library: LibraryOption = None,
) -> None:
    """List every stretch of a phase, tool or tag, and every note, that has a name.

    Capitals, accents and spaces do not matter, but a number must be whole: G1 does not find G10.
    You are told how many cases were never judged for the label.

    --json prints `hits`, each with case, start_s, end_s, label, source (person or model), track and
    confidence.
    """
    if (captions or summary) and output is None:
        raise UsageError("--captions and --summary are for a reel; name its file with -o")
    opened, notes = open_library(library), list[str]()
    hits = opened.find(
        " ".join(words),
        within=within or (),
        fields=parse_fields(field),
        phases=phase or (),
        on_note=notes.append,
    )
    if hits and not as_json:
        rows = (
            (
                hit.case,
                *map(format_time, (hit.start_s, hit.end_s)),
                hit.track,
                hit.source,
                hit.label,
            )
            for hit in hits
        )
        print_table(["Case", "Start", "End", "Track", "By", "Label"], rows, right=["Start", "End"])
    for note in notes or ([] if hits else ["No hits."]):
        tell(note)
    result: dict[str, object] = {"notes": notes}
    if hits and collect is not None:
        tell(f"Added to the collection {opened.collect(collect, moments=hits).name}.")
    if output is not None:
        if not hits:
            raise UsageError("there is nothing to export")
        with showing_progress() as progress:
            made = opened.reel(
                hits, output=output, captions=captions, summary=summary, progress=progress
            )
        for note in made.notes:
            tell(note)
        result["reel"] = clip_as_json(made)
        if not as_json:
            print_account(made)
    if as_json:
        print_json({"hits": [hit._asdict() for hit in hits]} | result)
