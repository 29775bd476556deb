"""Options that many commands share."""

import glob
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trocar.errors import UsageError

if TYPE_CHECKING:
    from trocar.library.verbs import Library
    from trocar.store import Case

MOMENT = "CASE@T-T"

LibraryOption = Annotated[
    Path | None,
    typer.Option(
        "--library",
        metavar="DIR",
        help="The library. Default: $TROCAR_LIBRARY, else one in your data directory.",
    ),
]
ClusterOption = Annotated[
    str | None,
    typer.Option("--cluster", metavar="ADDRESS", help="A Dask scheduler to spread the cases over."),
]
CaseArgument = Annotated[str, typer.Argument(metavar="CASE", help="The case's name.")]
Repeated = list[str] | None
WithinOption = Annotated[
    Repeated, typer.Option(metavar="GLOB", help="Only these cases. Repeatable.")
]
FieldOption = Annotated[
    Repeated,
    typer.Option(
        metavar="KEY=VALUE",
        help="Only cases with it, or in a range such as date=2024-01..2024-06. Repeatable.",
    ),
]
PhaseOption = Annotated[
    Repeated, typer.Option(metavar="NAME", help="Only cases with this phase. Repeatable.")
]
FpsOption = Annotated[
    float | None,
    typer.Option(help="The rate of frame numbers. Default: 25 in Cholec80 files, 30 in JIGSAWS."),
]
UnitOption = Annotated[
    str | None, typer.Option(help="Of a table's times: s, ms, min, frames, m:ss or h:mm.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
RecipeOption = Annotated[str, typer.Option(help="default, paper, or for phases also hybrid.")]
SettingsOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A setting of the recipe. Repeatable."),
]
SeedOption = Annotated[int, typer.Option(min=0, max=2**31, help="The same seed repeats a result.")]


def choose_library(path: Path | None) -> None:
    """Pass on a `--library` that was typed before the subcommand."""
    if path:
        os.environ["TROCAR_LIBRARY"] = str(path)


def open_library(path: Path | None) -> "Library":
    from trocar.library.verbs import Library

    return Library(path)


def expand_wildcards(paths: list[Path]) -> list[Path]:
    """Do for `*`, `?` and `~` what Windows' shells leave undone. Brackets are part of a name."""
    if sys.platform != "win32":
        return paths
    expanded = []
    for path in (path.expanduser() if path.parts[:1] == ("~",) else path for path in paths):
        matches = glob.glob(str(path).replace("[", "[[]"), recursive=True)  # noqa: PTH207
        expanded += [Path(match) for match in sorted(matches)] or [path]
    return expanded


def parse_fields(pairs: Repeated) -> dict[str, list[str]]:
    """`--field` arguments as a filter."""
    from trocar.labels.field_values import parse_filter

    return parse_filter(pairs)


def cases_to_change(
    library: "Library", names: list[str], *, within: Repeated, field: Repeated, phase: Repeated
) -> list["Case"]:
    """The cases named, or those that the filters choose; given both, those that are both."""
    named = {case.id: case for case in map(library.case, names)}
    if not (within or field or phase):
        if not named:
            raise UsageError("name a case, or choose some with --within, --field or --phase")
        return list(named.values())
    chosen = library.cases(within=within or (), fields=parse_fields(field), phases=phase or ())
    if not (chosen := [case for case in chosen if not named or case.id in named]):
        raise UsageError("no case matches", code="no_case_matches")
    return chosen


def parse_pairs(pairs: list[str] | None) -> dict[str, str]:
    """`KEY=VALUE` arguments as a mapping."""
    for pair in pairs or []:
        if "=" not in pair:
            raise UsageError(f"{pair!r} is not KEY=VALUE")
    return dict(pair.split("=", 1) for pair in pairs or [])


def parse_moment(moment: str) -> tuple[str, str, str]:
    case, _, times = moment.rpartition("@")
    start, dash, end = times.partition("-")
    if not (case and dash):
        raise UsageError(f"{moment!r} is not {MOMENT}, such as video03@12:00-12:20")
    return case, start, end
