"""`trocar report` and `trocar aliases`."""

from pathlib import Path
from typing import Annotated

import typer

from trocar.cli.options import (
    FieldOption,
    JsonOption,
    LibraryOption,
    Repeated,
    WithinOption,
    open_library,
    parse_fields,
)
from trocar.cli.terminal import as_text, print_json, print_table, tell
from trocar.clock import format_time

app = typer.Typer()

_DEFAULT_FILES = [Path("trocar-report.html"), Path("trocar-report.csv")]


@app.command()
def report(
    output: Annotated[
        list[Path] | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A .html or .csv file. Repeatable. Default: trocar-report.html and .csv.",
        ),
    ] = None,
    within: WithinOption = None,
    field: FieldOption = None,
    case: Annotated[
        Repeated, typer.Option(metavar="NAME", help="Set a case against the rest. Repeatable.")
    ] = None,
    title: Annotated[str, typer.Option(metavar="TEXT", help="The heading.")] = "Phase report",
    as_json: JsonOption = False,
    library: LibraryOption = None,
) -> None:
    """Write phase durations and unusual cases as HTML and CSV, under aliases."""
    files = output or ([] if as_json else _DEFAULT_FILES)
    made = open_library(library).report(
        *files, within=within or (), fields=parse_fields(field), cases=case or (), title=title
    )
    if as_json:
        print_json(made.to_dict())
    else:
        from trocar.cohort.report import WHOLE
        from trocar.cohort.summary import percent

        header = ["Phase", "Cases", "Shortest", "Median", "Longest", "By model"]
        rows = [
            [
                spread.phase or WHOLE,
                spread.cases,
                *map(format_time, (spread.shortest_s, spread.median_s, spread.longest_s)),
                percent(spread.model_share) if spread.phase else "",
            ]
            for spread in (*made.cohort.phases, made.cohort.length)
            if spread
        ]
        print_table(header, rows, right=header[1:])
        for note in made.cohort.notes:
            print(as_text(note))
        if made.findings_by_case:
            print(f"Unusual cases: {len(made.findings_by_case):,}")
    if files:
        tell(f"Wrote {' and '.join(map(str, files))}")


@app.command()
def aliases(
    wanted: Annotated[
        Repeated, typer.Argument(metavar="[ALIAS]...", help="Default: those of all cases.")
    ] = None,
    as_json: JsonOption = False,
    library: LibraryOption = None,
) -> None:
    """Look up the cases behind the aliases in reports."""
    by_alias = open_library(library).aliases(*wanted or ())
    if as_json:
        print_json({"aliases": by_alias})
    else:
        print_table(["Alias", "Case"], by_alias.items())
