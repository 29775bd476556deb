"""`trocar search`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from trocar.cli.options import (
    MOMENT,
    FieldOption,
    JsonOption,
    LibraryOption,
    Repeated,
    WithinOption,
    open_library,
    parse_fields,
    parse_moment,
)
from trocar.cli.terminal import print_json, print_table, tell
from trocar.clock import format_time

app = typer.Typer()


@app.command()
def search(
    query: Annotated[
        str, typer.Argument(metavar="CASE_OR_FILE", help="A case, a clip or a still.")
    ],
    start: Annotated[
        str | None, typer.Option(metavar="T", help="Seconds or [h:]mm:ss. Alone: the next 10 s.")
    ] = None,
    end: Annotated[str | None, typer.Option(metavar="T", help="Alone: the last 10 s.")] = None,
    top: Annotated[int, typer.Option(metavar="N", help="How many hits.")] = 10,
    within: WithinOption = None,
    same_case: Annotated[
        bool, typer.Option("--same-case", help="Also in the query's own case.")
    ] = False,
    per_case: Annotated[
        int | None, typer.Option(metavar="N", help="At most so many hits from one case.")
    ] = None,
    phase: Annotated[
        Repeated, typer.Option(metavar="NAME", help="Only in one of these phases. Repeatable.")
    ] = None,
    label: Annotated[
        Repeated, typer.Option(metavar="NAME", help="Only under each of these labels. Repeatable.")
    ] = None,
    field: FieldOption = None,
    right: Annotated[
        Repeated, typer.Option(metavar=MOMENT, help="A hit to find more of. Repeatable.")
    ] = None,
    wrong: Annotated[
        Repeated, typer.Option(metavar=MOMENT, help="A hit to find less of. Repeatable.")
    ] = None,
    sheet: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the query beside its hits (.png).")
    ] = None,
    as_json: JsonOption = False,
    library: LibraryOption = None,
) -> None:
    """Find moments like a moment of a case, a clip or a still.

    A name is taken as a case if there is one, and ./NAME is always a file. With no times, the query
    is the whole case or clip. Hits are as long as the query, and never show a view outside the
    body. If a clip or still comes from a recording in the library, that is the first hit.

    --json prints `hits`, each with case, start_s, end_s, score, phase and same_footage. The score
    is a cosine, not a probability. A sheet has up to 100 hits, under aliases, and is masked as a
    clip is.
    """
    notes: list[str] = []
    hits = open_library(library).search(
        query,
        start=start,
        end=end,
        top=top,
        within=within or (),
        same_case=same_case,
        per_case=per_case,
        phases=phase or (),
        labels=label or (),
        fields=parse_fields(field),
        right=[parse_moment(moment) for moment in right or ()],
        wrong=[parse_moment(moment) for moment in wrong or ()],
        sheet=sheet,
        on_note=notes.append,
    )
    if as_json:
        print_json({"hits": [asdict(hit) for hit in hits]})
    elif hits:
        decimals = int(any(hit.end_s - hit.start_s < 5 for hit in hits))
        columns: dict[str, list[object]] = {
            "#": list(range(1, len(hits) + 1)),
            "Case": [hit.case for hit in hits],
            "Start": [format_time(hit.start_s, decimals=decimals) for hit in hits],
            "End": [format_time(hit.end_s, decimals=decimals) for hit in hits],
            "Score": [f"{hit.score:.3f}" for hit in hits],
            "Phase": [hit.phase or "" for hit in hits],
            "Note": ["same footage" if hit.same_footage else "" for hit in hits],
        }
        shown = {name: cells for name, cells in columns.items() if any(cells)}
        rows = zip(*shown.values(), strict=True)
        print_table(list(shown), rows, right=["#", "Start", "End", "Score"])
    for note in notes:
        tell(note)
    if not (hits or notes):
        tell(
            "No hits. Left out are the query's own case (see --same-case), what the filters "
            "exclude, and views outside the body (see `trocar outside`)."
        )
