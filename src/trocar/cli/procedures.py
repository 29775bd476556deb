"""`procedures`."""

from dataclasses import asdict

import typer

from trocar.cli.options import JsonOption, LibraryOption, open_library
from trocar.cli.terminal import as_text, print_json, print_table

app = typer.Typer()

_MOST_NAMED = 6


@app.command()
def procedures(as_json: JsonOption = False, library: LibraryOption = None) -> None:
    """List each procedure with its phases, cases and model, then the unrecognised cases."""
    opened = open_library(library)
    listed, groups = opened.procedures(), opened.unrecognised()
    if as_json:
        print_json({"procedures": list(map(asdict, listed)), "unrecognised": groups})
        return
    if not listed:
        print("There is no procedure yet. Label the phases of a case, or set its field procedure.")
        return
    print_table(
        ["Procedure", "Cases", "Guessed", "Labelled", "Model", "Accuracy", "Phases"],
        [
            (
                *(one.name, len(one.cases), len(one.guessed), one.labelled, one.model or ""),
                (one.estimate or {}).get("accuracy", ""),
                ", ".join(one.phases),
            )
            for one in listed
        ],
        right=["Cases", "Guessed", "Labelled", "Model", "Accuracy"],
    )
    if groups:
        print("\nUnrecognised, in groups that look alike:")
        for group in groups:
            more = f" and {len(group) - _MOST_NAMED} more" if group[_MOST_NAMED:] else ""
            print(as_text(f"  {', '.join(group[:_MOST_NAMED])}{more}"))
        print("Name them with `trocar fields set CASE procedure=NAME`.")
