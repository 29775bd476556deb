"""`backup` and `restore`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from trocar.cli.options import ClusterOption, JsonOption, LibraryOption, open_library
from trocar.cli.terminal import as_text, print_json, showing_progress, tell, tell_notes

app = typer.Typer()

FileArgument = Annotated[Path, typer.Argument(metavar="FILE", help="The backup, a zip file.")]


@app.command()
def backup(
    file: FileArgument,
    uploads: Annotated[
        bool, typer.Option("--uploads/--no-uploads", help="Save the uploaded recordings too.")
    ] = True,
    as_json: JsonOption = False,
    library: LibraryOption = None,
) -> None:
    """Save labels, fields, notes, collections, models and uploads in one file.

    It also holds the labels' history, privacy corrections, withdrawals and the audit log, but no
    accounts. It is not encrypted, and names and notes in it may identify patients.
    """
    with showing_progress() as progress:
        saved = open_library(library).backup(file, uploads=uploads, progress=progress)
    if as_json:
        print_json({"file": str(file)} | asdict(saved))
    else:
        print(
            as_text(
                f"Saved {file}. Cases: {saved.cases}, label revisions: {saved.label_revisions}, "
                f"notes: {saved.notes}, collections: {saved.collections}, models: {saved.models}, "
                f"uploads: {saved.uploaded_recordings}."
            )
        )
    for line in saved.left_out:
        tell(f"Left out: {line}")


@app.command()
def restore(
    file: FileArgument,
    recordings: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[RECORDINGS...]", help="Where they are, if they have moved."),
    ] = None,
    cluster: ClusterOption = None,
    as_json: JsonOption = False,
    library: LibraryOption = None,
) -> None:
    """Bring a backup back onto the same recordings. Nothing in the library is lost.

    Recordings are found by their content, so their names may have changed. If one is missing, the
    exit code is 1: run it again with the right folder.

    Where the library has its own labels, field values or models in use, those stay in force, and
    the backup's labels join their history. Notes and cases that were deleted since the backup come
    back, unless consent was withdrawn or the retention rule erased them.
    """
    with showing_progress() as progress:
        restored = open_library(library).restore(
            file, recordings or [], cluster=cluster, progress=progress, on_outcome=tell_notes
        )
    for note in restored.notes:
        tell(note)
    for case, paths in restored.missing.items():
        tell(f"{case} is not restored; it needs {', '.join(paths)}")
    if restored.missing:
        tell("Restore again with the folder that holds them now; nothing is added twice.")
    if as_json:
        print_json(asdict(restored))
    else:
        total = len(restored.cases) + len(restored.missing)
        print(f"Restored. Cases: {len(restored.cases)} of {total}, models: {restored.models}.")
    raise typer.Exit(1 if restored.missing else 0)
