"""`phases` and `live`."""

import sys
from collections.abc import Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from trocar.cli.options import (
    CaseArgument,
    JsonOption,
    LibraryOption,
    open_library,
)
from trocar.cli.terminal import as_text, print_json, print_table, showing_progress, tell
from trocar.clock import format_time

if TYPE_CHECKING:
    from trocar.library.live import LiveEvent

_REPEAT_EVERY_S = 30

app = typer.Typer()


@app.command()
def phases(
    case: CaseArgument,
    online: Annotated[
        bool, typer.Option("--online", help="What the causal model knew at each moment.")
    ] = False,
    predicted: Annotated[
        bool, typer.Option("--predicted", help="The model's, even where a person has labelled.")
    ] = False,
    as_json: JsonOption = False,
    library: LibraryOption = None,
) -> None:
    """Show a case's timeline: a person's labels where there are any, else the model's.

    --json prints the `procedure`, and `spans` with a `source` of person or model. A model's span
    has a `confidence`, the share of it that is expected to be right. A case of a procedure that was
    never taught gets no phases from a model.
    """
    opened = open_library(library)
    with showing_progress() as progress:
        timeline = opened.phases(case, online=online, predicted=predicted, progress=progress)
    found = opened.case(case)
    procedure = opened.procedure(found)
    if as_json:
        print_json(
            {
                "case": found.name,
                "procedure": procedure and procedure.name,
                "is_procedure_guessed": bool(procedure and procedure.is_guess),
                "spans": [asdict(span) for span in timeline],
            }
        )
        return
    if not timeline:
        why = (
            f"{procedure.name} has not been taught"
            if procedure
            else "it looks like no taught procedure"
        )
        print(as_text(f"{found.name} has no phases: {why}. See `trocar procedures`."))
        return
    if procedure and len(opened.store.models.active().procedures.all) > 1:
        print(as_text(procedure.name + " (Trocar's guess)" * procedure.is_guess))

    from trocar.cli.ribbon import print_ribbons

    print_ribbons({"": timeline}, duration_s=found.duration_s, labels=timeline.labels)
    print()
    print_table(
        ["Start", "End", "Length", "Phase", "From", "Confidence"],
        [
            (
                *map(format_time, (span.start_s, span.end_s, span.duration_s)),
                span.label,
                span.source,
                "" if span.confidence is None else f"{span.confidence:.0%}",
            )
            for span in timeline
        ],
        right=["Start", "End", "Length", "Confidence"],
    )


@app.command()
def live(
    source: Annotated[
        str, typer.Argument(metavar="SOURCE", help="A capture device, stream address or file.")
    ],
    procedure: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: recognised from the pictures.")
    ] = None,
    alert: Annotated[
        list[str] | None, typer.Option(metavar="PHASE", help="Alert on entering it. Repeatable.")
    ] = None,
    realtime: Annotated[
        bool, typer.Option("--realtime", help="Play a file at its own speed, as a camera would.")
    ] = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="One JSON line an event, even on a terminal.")
    ] = False,
    library: LibraryOption = None,
) -> None:
    """Follow an operation: its phase and the time left. A pipe gets one JSON line an event.

    SOURCE is a file; /dev/video0, avfoundation:0 or dshow:video=NAME; or an address that begins
    rtsp, rtsps, rtmp, rtmps, rtp, udp, tcp, http or https. Playlists such as HLS are refused. A
    device takes settings, as in "avfoundation:0?framerate=25&video_size=1920x1080", and also
    pixel_format and input_format. To trust a hospital's own certificate, set $SSL_CERT_FILE.

    Each line has event (phase, alert, or unknown while the procedure is not recognised), time_s,
    label, confidence, latency_ms, procedure and remaining_s. The true time left should lie between
    remaining_low_s and remaining_high_s four times in five. Those three are null until three whole
    operations have been labelled.

    Frames are dropped rather than answered late, and a lost source is waited for. Nothing is
    stored. Trocar is not a medical device: do not let these events guide care.
    """
    opened = open_library(library)
    events = opened.live(
        source, procedure=procedure, alert=alert or [], realtime=realtime or None, on_note=tell
    )
    if as_json or not sys.stdout.isatty():
        for event in events:
            print_json(asdict(event))
    else:
        print_live(events)


def print_live(events: Iterable["LiveEvent"]) -> None:
    """A line for each alert and each change of phase, and now and then in between."""
    last = None
    for event in events:
        when, label = f"{format_time(event.time_s):>8}", as_text(event.label or "Unknown")
        if event.event == "alert":
            print(f"{when}  Alert: {label} has begun", flush=True)
        elif not last or event.label != last.label or event.time_s >= last.time_s + _REPEAT_EVERY_S:
            print(f"{when}  {label}  {_time_left(event)}", flush=True)
            last = event


def _time_left(event: "LiveEvent") -> str:
    times_s = (event.remaining_s, event.remaining_low_s, event.remaining_high_s)
    if not (known := [format_time(each) for each in times_s if each is not None]):
        return "time left unknown"
    return "about {} left ({} to {})".format(*known)
