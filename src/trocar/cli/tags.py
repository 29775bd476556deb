"""`presence` and `tags`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from trocar.cli.options import (
    MOMENT,
    CaseArgument,
    JsonOption,
    LibraryOption,
    Repeated,
    choose_library,
    open_library,
    parse_moment,
)
from trocar.cli.terminal import as_text, print_json, print_table, showing_progress, tell
from trocar.clock import format_time

if TYPE_CHECKING:
    from trocar.library.presence.tags import Tag

app = typer.Typer()
tags_app = typer.Typer()
app.add_typer(tags_app, name="tags")

NameArgument = Annotated[str, typer.Argument(metavar="NAME", help="The tag's name.")]


@app.command()
def presence(
    case: CaseArgument, as_json: JsonOption = False, library: LibraryOption = None
) -> None:
    """Show a case's tools, events and tags: a person's where judged, else the models'."""
    opened = open_library(library)
    tracks = opened.presence(case)
    if as_json:
        spans = {track: [asdict(span) for span in own] for track, own in tracks.items()}
        print_json({"case": opened.case(case).name, "tracks": spans})
    elif any(tracks.values()):
        print_table(
            ["Track", "Start", "End", "Label", "From", "Confidence"],
            [
                (
                    track,
                    *map(format_time, (span.start_s, span.end_s)),
                    span.label,
                    span.source,
                    "" if span.confidence is None else f"{span.confidence:.0%}",
                )
                for track, spans in tracks.items()
                for span in spans
            ],
            right=["Start", "End", "Confidence"],
        )
    elif tracks:
        tell(f"Nothing was found on the tracks {', '.join(tracks)}.")
    else:
        tell("No person and no model has looked for a tool, an event or a tag in this case.")


@tags_app.callback(invoke_without_command=True)
def tags(
    context: typer.Context, as_json: JsonOption = False, library: LibraryOption = None
) -> None:
    """List, teach and remove tags."""
    if context.invoked_subcommand is not None:
        choose_library(library)
        return
    listed = open_library(library).tags()
    if as_json:
        print_json({"tags": [asdict(tag) for tag in listed]})
    elif listed:
        print_table(
            ["Tag", "Right", "Wrong", "Cases", "Held-out estimate"],
            [(tag.name, tag.right, tag.wrong, tag.cases, _estimate(tag)) for tag in listed],
            right=["Right", "Wrong", "Cases"],
        )
    else:
        tell("There is no tag yet; `trocar tags teach` makes one.")


@tags_app.command()
def teach(
    name: NameArgument,
    right: Annotated[
        Repeated, typer.Option(metavar=MOMENT, help="A moment that shows it. Repeatable.")
    ] = None,
    wrong: Annotated[
        Repeated, typer.Option(metavar=MOMENT, help="A moment that does not. Repeatable.")
    ] = None,
    as_json: JsonOption = False,
    library: LibraryOption = None,
) -> None:
    """Add marks to a tag, new or old, and find it in every case.

    Ten right and ten wrong marks, from several cases, are a good start. About half of the marks are
    right, so the held-out score is higher than you should expect in whole cases.
    """
    good, bad = ([parse_moment(moment) for moment in marks or ()] for marks in (right, wrong))
    with showing_progress() as progress:
        tag = open_library(library).teach_tag(name, right=good, wrong=bad, progress=progress)
    if as_json:
        print_json(asdict(tag))
    else:
        print(as_text(f"{tag.name} has {tag.right} right and {tag.wrong} wrong marks."))
        if tag.estimate:
            print(f"  held out: {_estimate(tag)}")
    for note in tag.notes:
        tell(note)


@tags_app.command()
def remove(name: NameArgument, library: LibraryOption = None) -> None:
    """Take a tag's marks away. Each case's label history keeps them."""
    open_library(library).remove_tag(name)
    print("Removed")


def _estimate(tag: "Tag") -> str:
    return ", ".join(f"{name} {score:.1f}" for name, score in (tag.estimate or {}).items())
