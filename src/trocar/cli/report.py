"""`trocar report` and `trocar aliases`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trocar.cli.options import (
    FieldOption,
    JsonOption,
    LibraryOption,
    PhaseOption,
    Repeated,
    WithinOption,
    open_library,
    parse_fields,
)
from trocar.cli.terminal import as_text, print_json, print_table, tell
from trocar.clock import format_time

if TYPE_CHECKING:
    from trocar.cohort import Spread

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
    phase: PhaseOption = None,
    by: Annotated[
        str | None, typer.Option(metavar="FIELD", help="Group by it. Its values are printed.")
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(metavar="date|number", help="Plot against dates, or the case number."),
    ] = None,
    case: Annotated[
        Repeated, typer.Option(metavar="NAME", help="Set a case against the rest. Repeatable.")
    ] = None,
    title: Annotated[str, typer.Option(metavar="TEXT", help="The heading.")] = "Phase report",
    as_json: JsonOption = False,
    library: LibraryOption = None,
) -> None:
    """Write phase and tool durations, trends and unusual cases as HTML and CSV, under aliases.

    A report is of one procedure: the commonest, unless --field procedure=NAME or --case chooses
    another. Cases with no phases or with unfinished labels are left out and counted. A phase's
    repeats are summed. No case is called unusual in a cohort of fewer than 8. Case numbers count by
    date, or else by name.

    The CSV has a row for each case and phase, with seconds, model_share (the part that a model
    marked), unusual, and the cohort's figures from cohort_cases to cohort_longest_s. Its column
    `kind` is phase, tool or recording. --by adds the column `group`, --against adds `at`, and
    --case adds `singled_out`.
    """
    files = output or ([] if as_json else _DEFAULT_FILES)
    made = open_library(library).report(
        *files,
        within=within or (),
        fields=parse_fields(field),
        phases=phase or (),
        by=by,
        against=against,
        cases=case or (),
        title=title,
    )
    if as_json:
        print_json(made.to_dict())
    else:
        cohort = made.cohort
        _print_spreads(
            "Phase", [(one.phase, one) for one in (*cohort.phases, cohort.length) if one]
        )
        _print_spreads("Tool", [(one.phase, one) for one in cohort.tools])
        if cohort.trends and cohort.trends.by:
            groups = [(one.name or "Not given", one.length) for one in cohort.trends.groups]
            _print_spreads(f"Whole recording, by {cohort.trends.by}", groups)
        for note in made.cohort.notes:
            print(as_text(note))
        if made.findings_by_case:
            print(f"Unusual cases: {len(made.findings_by_case):,}")
    if files:
        tell(f"Wrote {' and '.join(map(str, files))}")


def _print_spreads(title: str, spreads: Sequence[tuple[str | None, "Spread"]]) -> None:
    from trocar.cohort.report import WHOLE
    from trocar.cohort.summary import percent

    header = [title, "Cases", "Shortest", "Median", "Longest", "By model"]
    rows = [
        [
            name or WHOLE,
            spread.cases,
            *map(format_time, (spread.shortest_s, spread.median_s, spread.longest_s)),
            percent(spread.model_share) if spread.phase else "",
        ]
        for name, spread in spreads
    ]
    if rows:
        print_table(header, rows, right=header[1:])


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
