"""`clip`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trocar.cli.options import JsonOption, LibraryOption, Repeated, open_library
from trocar.cli.terminal import as_text, print_json, showing_progress, tell
from trocar.clock import format_time
from trocar.errors import UsageError

if TYPE_CHECKING:
    from trocar.library.clips.exporting import Clip

app = typer.Typer()

CaptionsOption = Annotated[
    bool, typer.Option("--captions", help="Write each stretch's label at the foot of the picture.")
]
SummaryOption = Annotated[
    str | None, typer.Option(metavar="T", help="Shorten it to this length, keeping every phase.")
]


@app.command()
def clip(
    case: Annotated[
        str | None, typer.Argument(metavar="[CASE]", help="Not with --collection.")
    ] = None,
    start: Annotated[str | None, typer.Option(metavar="T", help="Seconds or [h:]mm:ss.")] = None,
    end: Annotated[str | None, typer.Option(metavar="T", help="Default: the case's end.")] = None,
    phase: Annotated[
        Repeated, typer.Option(metavar="NAME", help="Every stretch of this phase. Repeatable.")
    ] = None,
    collection: Annotated[
        str | None, typer.Option(metavar="NAME", help="Join a collection into a reel.")
    ] = None,
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="An MP4, or a folder for one with a neutral name.",
        ),
    ] = Path(),
    captions: CaptionsOption = False,
    summary: SummaryOption = None,
    as_json: JsonOption = False,
    library: LibraryOption = None,
) -> None:
    """Export a span, a phase, a case or a collection as an MP4 that is safe to show.

    It has no sound or metadata; out-of-body views, text and all around the view are black.

    The file is H.264, at the recording's size up to 4K. NAME.sheet.png beside it is its contact
    sheet: look at that, and play the clip, before you show it. A summary takes excerpts of about 5
    s from every phase. A pause of over ten minutes in the recorder's clock is shortened to 1 s.

    --json prints file, sheet, duration_s, hidden, masked_share, boxed_share and notes.
    """
    opened = open_library(library)
    with showing_progress() as progress:
        if case is not None and collection is None:
            made = opened.clip(
                case,
                start=start,
                end=end,
                phase=phase,
                output=output,
                captions=captions,
                summary=summary,
                progress=progress,
            )
        elif collection is not None and {case, start, end} == {None} and not phase:
            made = opened.clip_collection(
                collection, output=output, captions=captions, summary=summary, progress=progress
            )
        else:
            raise UsageError("name a case, with --start, --end or --phase; or --collection alone")
    for note in made.notes:
        tell(note)
    if as_json:
        print_json(clip_as_json(made))
    else:
        print_account(made)


def clip_as_json(made: "Clip") -> dict[str, object]:
    return asdict(made) | {"file": str(made.file), "sheet": str(made.sheet)}


def print_account(made: "Clip") -> None:
    def clock(time_s: float) -> str:
        return format_time(time_s, decimals=2)

    hidden_s = sum(blackout.end_s - blackout.start_s for blackout in made.hidden)
    lines = [
        f"Wrote {made.file}: {clock(made.duration_s)}, with no sound and no metadata.",
        *made.masking,
        f"Hid {hidden_s:.2f} s of out-of-body views:"
        if made.hidden
        else "Hid no out-of-body view.",
        *(
            f"  {clock(one.start_s)} to {clock(one.end_s)}"
            f" ({one.case} from {clock(one.case_start_s)})"
            for one in made.hidden
        ),
        f"Check the contact sheet before you show it: {made.sheet}",
    ]
    print(*map(as_text, lines), sep="\n")
