"""`init`, `demo`, `add`, `cases`, `split` and `check`."""

from collections import Counter
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from trocar.cli.advice import quoted
from trocar.cli.options import (
    CaseArgument,
    ClusterOption,
    FieldOption,
    JsonOption,
    LibraryOption,
    PhaseOption,
    WithinOption,
    expand_wildcards,
    open_library,
    parse_fields,
)
from trocar.cli.terminal import as_text, print_json, print_table, showing_progress, tell, tell_notes
from trocar.clock import format_time

if TYPE_CHECKING:
    from trocar.library.intake.planning import Outcome

app = typer.Typer()


@app.command()
def init(
    rate: Annotated[
        float | None, typer.Option(metavar="HZ", help="Frames kept a second. Default: 1.")
    ] = None,
    encoder: Annotated[
        str | None, typer.Option(metavar="NAME", help="A timm model. Default: MobileNetV3-Large.")
    ] = None,
    weights: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Its .safetensors, .pth, .pt or .bin, instead of a download."
        ),
    ] = None,
    switch: Annotated[
        bool, typer.Option("--switch", help="Move an existing library to that encoder.")
    ] = False,
    library: LibraryOption = None,
) -> None:
    """Make a library with chosen settings. `add` makes a default one.

    The folder must be new or empty. The rate may be 0.05 to 60; use about 5 for actions that last
    seconds. An encoder is exported once, and kept in your cache directory or $TROCAR_CACHE.

    A checkpoint's network is found under any prefix, and no code in it is run. It may be in timm's
    layout, one that timm converts, torchvision's (ResNets and ViTs) or Hugging Face's (DINOv2),
    with up to 500 million weights. The tag of the encoder's name sets the pixel mean, so give
    `vit_base_patch16_224.dino` for DINO's weights.

    --switch encodes every case again and keeps all labels. Run a full training afterwards. With no
    --encoder, it goes back to the default.
    """
    opened = open_library(library)
    if switch and opened.exists:
        opened.init(rate_hz=rate)
        with showing_progress() as progress:
            notes = opened.use_encoder(encoder, weights=weights, progress=progress)
        for note in notes:
            tell(note)
    else:
        opened.init(rate_hz=rate, encoder=encoder, weights=weights)
    print(f"The library is at {opened.path}")


@app.command()
def demo(as_json: JsonOption = False, library: LibraryOption = None) -> None:
    """Build a small library of drawn operations, apart from your real cases.

    They go in a `demo` folder beside the default library, or in a library that you name and that
    has no other cases. Nine of the twelve are labelled. Scores on drawn video say nothing about
    real video.
    """
    with showing_progress() as progress:
        drawn = open_library(library).demo(progress=progress)
    names = [case.name for case in drawn.cases()]
    if as_json:
        print_json({"library": str(drawn.path), "cases": names})
    else:
        print(as_text(f"{len(names)} drawn operations are in {drawn.path}. To open them:"))
        print(as_text(f"  trocar serve --library {quoted(drawn.path)}"))


@app.command()
def add(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files and folders.")],
    case: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="They are the parts of one operation, in order."),
    ] = None,
    each_folder: Annotated[
        bool, typer.Option("--each-folder", help="The files of a folder are one operation.")
    ] = False,
    fps: Annotated[
        float | None, typer.Option(metavar="RATE", help="Frames a second, of folders of frames.")
    ] = None,
    watch: Annotated[
        bool, typer.Option("--watch", help="Go on taking in new recordings, until Ctrl-C.")
    ] = False,
    settle: Annotated[
        float, typer.Option(metavar="SECONDS", help="How long a watched file must lie unchanged.")
    ] = 30,
    lift_withdrawal: Annotated[
        str | None,
        typer.Option(metavar="ALIAS", help="First let this withdrawn or expired case back in."),
    ] = None,
    cluster: ClusterOption = None,
    as_json: JsonOption = False,
    library: LibraryOption = None,
) -> None:
    """Index recordings. They stay where they are, and are never written to.

    Folders are searched to any depth, and each case is named after its file. Several `add`s may run
    at once. Each recording is reported as added, unchanged, duplicate (a copy of one in the
    library), relinked (it has moved), joined (it has grown, or is a new part), renamed, withdrawn,
    expired (the retention rule erased it), skipped (frames with no --fps) or failed.

    Parts join in the order typed, and a folder's files in the order of their names. They may differ
    in format but not in shape. To add a late part or to change the order, name all the parts again.
    Labels move with their pictures.

    --fps counts the stills themselves: those numbered 0, 25, 50 that lie a second apart need --fps
    1.

    --watch tries a file that fails twice more, and after that only when it changes. With --json it
    prints a line for each recording.

    If a name is taken, the folder's name goes in front. With --each-folder, a folder called VIDEO,
    STREAM, DCIM or the like takes the name of the one above.
    """
    opened, paths = open_library(library), expand_wildcards(paths)
    if lift_withdrawal:
        opened.lift_withdrawal(lift_withdrawal)
    options: dict[str, Any] = {"case": case, "each_folder": each_folder, "fps": fps}
    with showing_progress() as progress:
        options |= {"cluster": cluster, "progress": progress}
        if watch:
            tell(f"Watching; a recording is added {settle:g} s after its last change. Ctrl-C ends.")
            with suppress(KeyboardInterrupt):
                show = partial(_print_arrival, as_json=as_json)
                opened.watch(paths, settle_s=settle, on_outcome=show, **options)
            return
        outcomes = opened.add(paths, on_outcome=tell_notes, **options)
    counts = Counter(outcome.status for outcome in outcomes)
    if as_json:
        print_json({"recordings": list(map(_as_json, outcomes))})
    else:
        print(", ".join(f"{count} {status}" for status, count in sorted(counts.items())))
    raise typer.Exit(1 if counts["failed"] else 0)


def _print_arrival(outcome: "Outcome", *, as_json: bool) -> None:
    tell_notes(outcome)
    if as_json:
        print_json(_as_json(outcome))
    elif outcome.status != "unchanged":
        print(as_text(f"{outcome.status}: {outcome.case or outcome.path}"), flush=True)


def _as_json(outcome: "Outcome") -> dict[str, object]:
    return asdict(outcome) | {"path": str(outcome.path)}


@app.command()
def cases(
    within: WithinOption = None,
    field: FieldOption = None,
    phase: PhaseOption = None,
    sort: Annotated[
        str | None, typer.Option(metavar="FIELD", help="Order them by a field, such as date.")
    ] = None,
    rename: Annotated[
        tuple[str, str] | None, typer.Option(metavar="CASE NAME", help="Give a case another name.")
    ] = None,
    as_json: JsonOption = False,
    library: LibraryOption = None,
) -> None:
    """List the cases, or rename one.

    A renamed case keeps its alias and its files. Its former names still pair label files with it,
    so renaming does not anonymise it.
    """
    opened = open_library(library)
    if rename:
        name = opened.rename_case(rename[0], to=rename[1]).name
        if as_json:
            print_json({"case": name})
        else:
            print(as_text(f"{rename[0]} is now called {name}"))
        return
    listed = opened.cases(
        within=within or (), fields=parse_fields(field), phases=phase or (), sort=sort, on_note=tell
    )
    if as_json:
        shown = ("duration_s", "width", "height", "frame_rate", "codec", "damage")
        rows = [
            {"case": case.name}
            | {key: getattr(case, key) for key in shown}
            | {"recordings": [str(path) for path in opened.recordings(case.name)]}
            for case in listed
        ]
        print_json({"cases": rows})
    elif listed:
        print_table(
            ["Case", "Length", "Parts", "Picture", "Note"],
            [
                (
                    case.name,
                    format_time(case.duration_s),
                    len(opened.recordings(case.name)),
                    f"{case.width}x{case.height} {case.codec}",
                    "damaged" if case.damage else "",
                )
                for case in listed
            ],
            right=["Length", "Parts"],
        )
    if not listed and opened.cases():
        tell("No case fits these filters.")
    elif not listed:
        tell(f"There are no cases in {opened.path}; `trocar add FOLDER` indexes recordings.")


@app.command()
def split(case: CaseArgument, as_json: JsonOption = False, library: LibraryOption = None) -> None:
    """Undo the last join of a case. Labels and notes stay with their pictures.

    The cases that were joined come back with their names and fields. All the recordings must be in
    place.
    """
    with showing_progress() as progress:
        names = open_library(library).split(case, progress=progress)
    if as_json:
        print_json({"cases": names})
    else:
        print(as_text(f"It is now {len(names)} cases: {', '.join(names)}"))


@app.command()
def check(as_json: JsonOption = False, library: LibraryOption = None) -> None:
    """Verify the library, and rebuild what is derived.

    It exits with 1 if something cannot be mended. If a recording has moved, `add` its new folder.
    For a damaged model or encoder, restore a backup. For a damaged catalogue.sqlite, restore one
    into a new library.

    If audit.sqlite is damaged, move it aside and restore a backup. If accounts.sqlite is, delete it
    and invite people again.
    """
    with showing_progress() as progress:
        findings = open_library(library).check(progress=progress)
    if as_json:
        print_json({"findings": [asdict(finding) for finding in findings]})
    elif findings:
        print_table(
            ["Case", "Mended", "Problem"],
            [(each.case or "", "yes" if each.mended else "no", each.problem) for each in findings],
        )
    else:
        print("The library is sound.")
    raise typer.Exit(0 if all(finding.mended for finding in findings) else 1)
