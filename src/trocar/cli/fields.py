"""`trocar fields`."""

from dataclasses import asdict
from itertools import takewhile
from pathlib import Path
from typing import Annotated

import typer

from trocar.cli.options import (
    FieldOption,
    JsonOption,
    LibraryOption,
    PhaseOption,
    WithinOption,
    cases_to_change,
    open_library,
    parse_fields,
    parse_pairs,
)
from trocar.cli.terminal import print_json, print_table, tell
from trocar.errors import UsageError

app = typer.Typer()
commands = typer.Typer(no_args_is_help=True, help="Give cases fields such as surgeon and date.")
app.add_typer(commands, name="fields")


@commands.command("import")
def import_(
    table: Annotated[Path, typer.Argument(help="A CSV or xlsx with a `case` column.")],
    case_column: Annotated[
        str | None, typer.Option(metavar="HEADING", help="Of the cases' names, if not `case`.")
    ] = None,
    as_json: JsonOption = False,
    library: LibraryOption = None,
) -> None:
    """Read a table with a row for each case and a column for each field."""
    report = open_library(library).import_fields(table, case_column=case_column)
    if as_json:
        print_json(asdict(report))
    else:
        print(f"Cases given fields: {len(report.cases)}")
    if report.unpaired:
        from trocar.labels.names import some_of

        tell(f"{table}: no case fits {some_of(report.unpaired)}; left out")


@commands.command("set")
def set_(
    arguments: Annotated[
        list[str],
        typer.Argument(metavar="[CASE]... FIELD=VALUE...", help="Such as video01 surgeon=A."),
    ],
    within: WithinOption = None,
    field: FieldOption = None,
    phase: PhaseOption = None,
    library: LibraryOption = None,
) -> None:
    """Set fields of the cases named or chosen. An empty value takes its field away."""
    opened = open_library(library)
    known = {case.name.casefold() for case in opened.cases()}  # a name may hold a `=` too
    names = list(takewhile(lambda one: "=" not in one or one.casefold() in known, arguments))
    if not (pairs := parse_pairs(arguments[len(names) :])):
        raise UsageError(f"{arguments[-1]!r} is not FIELD=VALUE")
    cases = cases_to_change(opened, names, within=within, field=field, phase=phase)
    opened.set_fields(cases, pairs)
    if len(cases) > 1 or not names:
        print(f"Cases given fields: {len(cases)}")


@commands.command("list")
def list_(
    within: WithinOption = None,
    field: FieldOption = None,
    phase: PhaseOption = None,
    as_json: JsonOption = False,
    library: LibraryOption = None,
) -> None:
    """List the cases' fields."""
    opened = open_library(library)
    chosen = opened.cases(within=within or (), fields=parse_fields(field), phases=phase or ())
    every = opened.fields()
    by_case = {case.name: every.get(case.name, {}) for case in chosen}
    if as_json:
        print_json({"fields": by_case})
    else:
        names = sorted({name for fields in by_case.values() for name in fields})
        rows = [[case, *(its.get(name, "") for name in names)] for case, its in by_case.items()]
        print_table(["case", *names], rows)
