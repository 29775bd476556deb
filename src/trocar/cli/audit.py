"""`audit`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from trocar.cli.options import JsonOption, LibraryOption, open_library
from trocar.cli.terminal import as_text, print_json, print_table, tell
from trocar.errors import UsageError

_IN_A_TABLE = 100
_ACTIONS = "sign-in, view, search, add, edit, train, export, remove or access."

app = typer.Typer()


@app.command()
def audit(
    user: Annotated[str | None, typer.Option(metavar="NAME", help="Only what they did.")] = None,
    action: Annotated[str | None, typer.Option(metavar="KIND", help=_ACTIONS)] = None,
    case: Annotated[
        str | None,
        typer.Option("--case", metavar="CASE", help="A name, or the alias of a removed case too."),
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="WHEN", help="Such as 2027-01 or 2027-01-25T14:30.")
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="WHEN", help="Up to the end of this.")
    ] = None,
    last: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help=f"The latest N. Default: all; {_IN_A_TABLE} in a table."
        ),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write them as CSV.")
    ] = None,
    as_json: JsonOption = False,
    library: LibraryOption = None,
) -> None:
    """List who did what, to which case and when. Cases go by their aliases.

    A viewing is one event until that user has left the case alone for 10 minutes. Lists and failed
    calls are not logged. Outside the web app, the user is the computer's login name.

    --json prints `events`, each with time (UTC), user, action, case, detail and interface. --since
    and --until are in local time.
    """
    opened = open_library(library)
    wanted: dict[str, Any] = {"user": user, "action": action, "case": case}
    wanted |= {"since": since, "until": until}
    if output:
        if last or as_json:
            raise UsageError(
                "a file gets every event that fits, as CSV; leave out --last and --json"
            )
        opened.export_audit(output, **wanted)
        print(as_text(f"The events are in {output}"))
    elif as_json:
        events = opened.audit(last=last, **wanted)
        print_json(
            {"events": [{key: getattr(one, key) for key in one.__slots__} for one in events]}
        )
    elif events := opened.audit(last=last or _IN_A_TABLE, **wanted):
        print_table(
            ["Time", "User", "From", "Action", "Case", "What"],
            [
                (_local(one.time), one.user, one.interface, one.action, one.case or "", one.detail)
                for one in events
            ],
        )
        if not last and opened.audit(last=1, skip=_IN_A_TABLE, **wanted):
            tell(f"These are the latest {_IN_A_TABLE}; --last N shows more, and -o FILE saves all.")
    else:
        tell("No event fits." if any(wanted.values()) else "Nothing has been recorded yet.")


def _local(time: str) -> str:
    return f"{datetime.fromisoformat(time).astimezone():%Y-%m-%d %H:%M:%S}"
