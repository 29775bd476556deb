"""The `trocar` command. Its modules import heavy things late, so that it starts quickly."""

import io
import os
import sys
from typing import Annotated

import typer

from trocar.actor import acting_as, local_actor
from trocar.cli import (
    audit,
    backup,
    cases,
    clip,
    evaluate,
    fields,
    find,
    labels,
    models,
    phases,
    privacy,
    procedures,
    removing,
    report,
    score,
    search,
    serve,
    tags,
    users,
)
from trocar.cli.options import LibraryOption, choose_library
from trocar.cli.terminal import as_text, tell
from trocar.errors import TrocarError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for commands in (
    cases,
    removing,
    search,
    find,
    labels,
    tags,
    fields,
    models,
    phases,
    procedures,
    score,
    evaluate,
    clip,
    privacy,
    report,
    serve,
    users,
    backup,
    audit,
):
    app.add_typer(commands.app)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"trocar {version('trocar')}")
        raise typer.Exit


@app.callback()
def trocar(
    library: LibraryOption = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Search recorded operations by example and read them by phase. Not a medical device."""
    choose_library(library)


def main(arguments: list[str] | None = None) -> None:
    # Windows writes to a file or a pipe in an old code page, which lacks most letters.
    encoding = "utf-8" if sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ else None
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="backslashreplace")  # prints any name
    try:
        # Or Windows would turn `--within "video*"` into file names, and `%x%` in a note into text.
        with acting_as(local_actor("cli")):
            app(arguments, prog_name="trocar", windows_expand_args=False)
    except TrocarError as error:
        tell(f"trocar: {as_text(error)}")
        sys.exit(error.exit_code)
    except OSError as error:
        tell(f"trocar: {error}")
        sys.exit(1)
