"""`outside`: see and correct the stretches in which the scope is out of the patient."""

from dataclasses import asdict
from typing import Annotated

import typer

from trocar.cli import boxes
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
outside = typer.Typer(
    no_args_is_help=True, help="See and correct what is hidden: out-of-body views and text."
)
app.add_typer(outside, name="outside")
outside.add_typer(boxes.app)

CasesArgument = Annotated[
    list[str] | None, typer.Argument(metavar="[CASE]...", help="The cases' names.")
]
TimeOption = Annotated[str, typer.Option(metavar="T", help="Seconds or [h:]mm:ss.")]


@outside.command("list")
def list_stretches(
    cases: CasesArgument = None, as_json: JsonOption = False, library: LibraryOption = None
) -> None:
    """List the out-of-body stretches of some cases, or of all."""
    opened = open_library(library)
    found = {opened.case(name).name: opened.privacy(name) for name in cases or []}
    found = found or opened.privacy_of_all()
    if as_json:
        entries = [
            {
                "case": name,
                "endoscopic": privacy.is_endoscopic,
                "withheld": privacy.is_withheld,
                "spans": [asdict(span) for span in privacy.outside],
            }
            for name, privacy in found.items()
        ]
        print_json({"cases": entries})
        return
    print_table(
        ["Case", "Start", "End", "From"],
        [
            (name, *(format_time(t, decimals=1) for t in (span.start_s, span.end_s)), span.source)
            for name, privacy in found.items()
            for span in privacy.outside
        ],
        right=["Start", "End"],
    )
    for name in (name for name, privacy in found.items() if privacy.is_withheld):
        tell(f"{name} is withheld from export and viewers; see `trocar outside not-endoscopic`")


@outside.command()
def hide(
    case: CaseArgument, start: TimeOption, end: TimeOption, library: LibraryOption = None
) -> None:
    """Say that a stretch is outside the patient, or must not be seen.

    The detector then learns from it, as by `outside learn`. If you stop that, the correction still
    stands.
    """
    open_library(library).correct_outside(case, start=start, end=end, outside=True)
    learn(library)


@outside.command()
def show(
    case: CaseArgument, start: TimeOption, end: TimeOption, library: LibraryOption = None
) -> None:
    """Say that all of a stretch is inside the patient."""
    open_library(library).correct_outside(case, start=start, end=end, outside=False)
    learn(library)


@outside.command()
def reset(
    case: CaseArgument, start: TimeOption, end: TimeOption, library: LibraryOption = None
) -> None:
    """Take back the corrections of a stretch, leaving it to the detector."""
    open_library(library).correct_outside(case, start=start, end=end, outside=None)
    learn(library)


@outside.command()
def learn(library: LibraryOption = None) -> None:
    """Judge every case again in the light of all corrections, imported ones included.

    To import corrections, give `labels import` the option --track out-of-body. There the label
    `inside` shows, and any other hides.
    """
    with showing_progress() as progress:
        changed = open_library(library).learn_outside(progress=progress)
    if changed:
        tell(f"The detector now judges these differently: {', '.join(changed)}")
    else:
        tell("The detector judges every case as before.")


@outside.command("not-endoscopic")
def not_endoscopic(
    cases: CasesArgument = None,
    everything: Annotated[
        bool, typer.Option("--all", help="The whole library, and what is added later.")
    ] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Treat them as endoscopic again.")] = False,
    library: LibraryOption = None,
) -> None:
    """Say that recordings are bench or microscope work, so that all of them may be shown.

    Views outside the body are then not looked for, even in real operations among them. What is said
    of a case overrules what is said of the library.
    """
    if bool(cases) == everything:
        raise UsageError("name some cases, or give --all for the whole library")
    open_library(library).set_endoscopic(undo, cases=cases or None)
    what = ", ".join(cases or ["the library"])
    tell(f"Out-of-body views are {'hidden again' if undo else 'no longer looked for'} in {what}")
