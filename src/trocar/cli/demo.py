"""`trocar demo`."""

import shlex

import typer

from trocar.cli.options import JsonOption, LibraryOption, open_library
from trocar.cli.terminal import as_text, print_json, showing_progress

app = typer.Typer()


@app.command()
def demo(as_json: JsonOption = False, library: LibraryOption = None) -> None:
    """Build a small library of drawn operations, apart from your real cases."""
    with showing_progress() as progress:
        drawn = open_library(library).demo(progress=progress)
    names = [case.name for case in drawn.cases()]
    if as_json:
        print_json({"library": str(drawn.path), "cases": names})
    else:
        print(as_text(f"{len(names)} drawn operations are in {drawn.path}. To open them:"))
        print(as_text(f"  trocar serve --library {shlex.quote(str(drawn.path))}"))
