"""`outside boxes`, `cover` and `uncover`: the boxes that hide parts of a picture."""

from dataclasses import asdict
from typing import Annotated

import typer

from trocar.cli.options import (
    CaseArgument,
    JsonOption,
    LibraryOption,
    open_library,
)
from trocar.cli.terminal import print_json, print_table, showing_progress, tell
from trocar.clock import format_time
from trocar.errors import UsageError

app = typer.Typer()

TimeOption = Annotated[str | None, typer.Option(metavar="T", help="Seconds or [h:]mm:ss.")]


@app.command()
def boxes(case: CaseArgument, as_json: JsonOption = False, library: LibraryOption = None) -> None:
    """List the boxes that hide text and other parts of a case's picture."""
    with showing_progress() as progress:
        listed = open_library(library).boxes(case, progress=progress)
    if as_json:
        print_json({"boxes": [asdict(box) for box in listed]})
        return
    print_table(
        ["Id", "Kind", "Left, top, right, bottom", "Start", "End", "State"],
        [
            (
                box.id,
                box.kind,
                ",".join(f"{edge:.2f}" for edge in (box.left, box.top, box.right, box.bottom)),
                *(format_time(time_s, decimals=1) for time_s in (box.start_s, box.end_s)),
                "hides" if box.hides else "taken away",
            )
            for box in listed
        ],
        right=["Start", "End"],
    )


@app.command()
def cover(
    case: CaseArgument,
    box: Annotated[
        str,
        typer.Option(
            metavar="L,T,R,B", help="Left, top, right and bottom, in fractions of the picture."
        ),
    ],
    start: TimeOption = None,
    end: TimeOption = None,
    library: LibraryOption = None,
) -> None:
    """Draw a box that hides part of the picture, for a stretch or for the whole case."""
    try:
        edges = [float(edge) for edge in box.split(",")]
    except ValueError:
        raise UsageError(f"--box takes four numbers, such as 0,0,0.3,0.1; not {box!r}") from None
    drawn = open_library(library).draw_box(case, edges, start=start, end=end)
    tell(f"Box {drawn.id} hides from {format_time(drawn.start_s)} to {format_time(drawn.end_s)}.")


@app.command()
def uncover(
    case: CaseArgument,
    box_id: Annotated[str, typer.Argument(metavar="ID", help="As `outside boxes` lists it.")],
    undo: Annotated[bool, typer.Option("--undo", help="Put the box back.")] = False,
    library: LibraryOption = None,
) -> None:
    """Take away a box that hides nothing private."""
    open_library(library).set_box(case, box_id, hides=undo)
    tell(f"Box {box_id} {'hides again' if undo else 'is taken away; --undo puts it back'}.")
