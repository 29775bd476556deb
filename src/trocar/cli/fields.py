"""`trocar fields`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from trocar.cli.options import JsonOption, LibraryOption, open_library, parse_pairs
from trocar.cli.terminal import print_json, print_table, tell

app = typer.Typer()
commands = typer.Typer(no_args_is_help=True, help="Give cases fields such as surgeon and date.")
app.add_typer(commands, name="fields")


@commands.command("import")
def import_(
    table: Annotated[Path, typer.Argument(help="A CSV or xlsx with a `case` column.")],
    as_json: JsonOption = False,
    library: LibraryOption = None,
) -> None:
    """Read a table with a row for each case and a column for each field."""
    report = open_library(library).import_fields(table)
    if as_json:
        print_json(asdict(report))
    else:
        print(f"Cases given fields: {len(report.cases)}")
    if report.unpaired:
        from trocar.labels.names import some_of

        tell(f"{table}: no case fits {some_of(report.unpaired)}; left out")


@commands.command("set")
def set_(
    case: str,
    pairs: Annotated[list[str], typer.Argument(metavar="FIELD=VALUE...")],
    library: LibraryOption = None,
) -> None:
    """Set fields of a case. An empty value takes its field away."""
    open_library(library).set_fields(case, parse_pairs(pairs))


@commands.command("list")
def list_(as_json: JsonOption = False, library: LibraryOption = None) -> None:
    """List every case's fields."""
    by_case = open_library(library).fields()
    if as_json:
        print_json({"fields": by_case})
    else:
        names = sorted({name for fields in by_case.values() for name in fields})
        rows = [[case, *(its.get(name, "") for name in names)] for case, its in by_case.items()]
        print_table(["case", *names], rows)
