"""`trocar labels`."""

import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trocar.cli.options import (
    CaseArgument,
    FpsOption,
    JsonOption,
    LibraryOption,
    UnitOption,
    expand_wildcards,
    open_library,
)
from trocar.cli.terminal import as_text, print_json, print_table, tell
from trocar.clock import format_time
from trocar.errors import UsageError, code_of

if TYPE_CHECKING:
    from trocar.labels import Question

app = typer.Typer()
commands = typer.Typer(no_args_is_help=True, help="Import, list, change and export labels.")
app.add_typer(commands, name="labels")

TrackOption = Annotated[str, typer.Option(metavar="NAME", help="The track.")]
AnyTrackOption = Annotated[str | None, typer.Option(metavar="NAME", help="Only this track.")]
AnnotatorOption = Annotated[str | None, typer.Option(metavar="NAME", help="Whose labels.")]


@commands.command("import")
def import_(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files or folders.")],
    case: Annotated[str | None, typer.Option(help="The case, where names do not tell.")] = None,
    fps: FpsOption = None,
    unit: UnitOption = None,
    columns: Annotated[
        str | None,
        typer.Option(
            metavar="ROLES",
            help="Which column of a table is which: start,end,-,label or label=Schritt,start=2. "
            "Also duration, case, track, annotator, status (START or STOP) and extra (a second "
            "track).",
        ),
    ] = None,
    track: Annotated[
        str | None, typer.Option(metavar="NAME", help="The track to put them on. Default: phase.")
    ] = None,
    annotator: AnnotatorOption = None,
    skip_unknown: Annotated[
        bool, typer.Option("--skip-unknown", help="Leave out cases that the library lacks.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Store nothing; say what would be added or replaced.")
    ] = False,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Do not ask before replacing a person's labels.")
    ] = False,
    as_json: JsonOption = False,
    library: LibraryOption = None,
) -> None:
    """Read label files, and pair each with its case.

    Give --track for labels that are not phases, unless their format or a heading such as Tool says
    so. Otherwise they replace the case's phases. At a terminal you are asked before a person's
    labels are replaced; a script is not. `labels restore` brings them back.

    Importing the same file again changes nothing, and keeps corrections made since. A model's
    prediction never replaces a person's labels, but --annotator stores it beside them.

    An imported track of tools or events says that they are absent wherever it does not list them.
    """
    run = partial(
        open_library(library).import_labels,
        expand_wildcards(paths),
        case=case,
        fps=fps,
        unit=unit,
        columns=columns,
        track=track,
        annotator=annotator,
        skip_unknown=skip_unknown,
    )
    if not (yes or dry_run or as_json) and _has_terminal():
        replacing = [one for one in run(dry_run=True).imported if one.replaced_labels]
        for one in replacing:
            theirs = f"the {one.track} labels of {one.case}: {', '.join(one.replaced_labels)}"
            tell(f"{Path(one.file).name} would replace {theirs}")
        if replacing:
            typer.confirm("Replace them (as --yes does)?", abort=True, err=True)
    report = run(dry_run=dry_run)
    if as_json:
        print_json(asdict(report))
    elif report.imported:
        rows = [
            [Path(r.file).name, r.format, r.case, r.track, r.annotator, r.spans, r.outcome]
            for r in report.imported
        ]
        print_table(["file", "format", "case", "track", "by", "spans", ""], rows, right=["spans"])
    for note in report.notes:
        tell(note)
    for failure in report.failures:
        tell(f"trocar: {as_text(failure)}")
    unclear = [one for one in report.questions if code_of(one.cause) == "needs_columns"]
    for question in [] if as_json else unclear[:1]:
        _show_first_rows(question)
    if dry_run:
        tell("That was a dry run: nothing was stored.")
    raise typer.Exit(1 if report.failures else 0)


def _show_first_rows(question: "Question") -> None:
    """A line for each column, so that a wide table fits the terminal."""
    cells = zip(question.columns, question.header, *question.rows[:3], strict=True)
    lines = [
        [number, heading, role, " | ".join(first)]
        for number, (role, heading, *first) in enumerate(cells, start=1)
    ]
    print_table(
        ["column", "heading", "taken for", f"first rows of {Path(question.file).name}"], lines
    )


@commands.command()
def export(
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A file, or a folder. Default: standard output."),
    ] = None,
    format: Annotated[
        str | None, typer.Option(help="csv, xlsx, json, vtt or cholec80. Default: by the ending.")
    ] = None,
    case: Annotated[list[str] | None, typer.Option(help="Only this case. Repeatable.")] = None,
    track: AnyTrackOption = None,
    annotator: AnnotatorOption = None,
    predicted: Annotated[
        bool, typer.Option("--predicted", help="The phase model's timelines, not people's labels.")
    ] = False,
    as_json: JsonOption = False,
    library: LibraryOption = None,
) -> None:
    """Write labels to files that import back the same.

    csv, xlsx and json make one file with every set of labels. vtt and cholec80 make a file for each
    case and track, with its reference set. cholec80 cannot say that a model made a label, so a
    --predicted file would import as a person's. No format holds authors, or corrections that say a
    tool is absent: use `backup` to move those.
    """
    opened = open_library(library)
    if output is not None:
        files = opened.export_labels(
            output, format=format, cases=case, track=track, annotator=annotator, predicted=predicted
        )
        if as_json:
            print_json({"files": list(map(str, files))})
        else:
            print_table(["written"], [[file] for file in files])
    elif format == "xlsx" and sys.stdout.isatty():
        raise UsageError("a workbook cannot be printed; name a file with -o")
    else:
        format = format or ("json" if as_json else "csv")
        content = opened.encode_labels(
            format=format, cases=case, track=track, annotator=annotator, predicted=predicted
        )
        sys.stdout.buffer.write(content)


@commands.command("list")
def list_(
    case: Annotated[str | None, typer.Argument(help="Show the spans of this case.")] = None,
    as_json: JsonOption = False,
    library: LibraryOption = None,
) -> None:
    """List the labels in use, or everybody's labels of one case, the reference first."""
    from trocar.labels.trocar_json import as_document

    opened = open_library(library)
    if case is None and as_json:
        print_json({"tracks": opened.label_names()})
    elif case is None:
        tracks = opened.label_names().items()
        counts = [[track, *counted] for track, names in tracks for counted in names.items()]
        print_table(["track", "label", "cases"], counts, right=["cases"])
    elif as_json:
        print_json(as_document(opened.label_sets(cases=[case])))
    else:
        rows = [
            [track, annotator, _clock(span.start_s), _clock(span.end_s), span.label, span.source]
            for _, track, annotator, timeline in opened.label_sets(cases=[case])
            for span in timeline
        ]
        print_table(
            ["track", "by", "start", "end", "label", "source"], rows, right=["start", "end"]
        )


@commands.command()
def rename(
    old: Annotated[str, typer.Argument(help="Its present name.")],
    new: Annotated[str, typer.Argument(help="Its new name.")],
    track: AnyTrackOption = None,
    library: LibraryOption = None,
) -> None:
    """Rename a label in every case. A name that is in use merges the two.

    A renamed phase holds in predictions at once. A renamed tool or event does so after the next
    training.
    """
    changed = open_library(library).rename_label(old, to=new, track=track)
    tell(f"{old} is now {new}; cases changed: {len(changed)}")


@commands.command()
def merge(
    labels: Annotated[list[str], typer.Argument(metavar="LABEL...", help="Their present names.")],
    into: Annotated[str, typer.Option(metavar="LABEL", help="The name that they all get.")],
    track: AnyTrackOption = None,
    library: LibraryOption = None,
) -> None:
    """Make several labels one."""
    changed = open_library(library).rename_label(*labels, to=into, track=track)
    tell(f"merged into {into}; cases changed: {len(changed)}")


@commands.command()
def clear(
    case: CaseArgument,
    track: TrackOption = "phase",
    annotator: AnnotatorOption = None,
    library: LibraryOption = None,
) -> None:
    """Empty a track of a case. `restore` brings it back."""
    left = open_library(library).clear_labels(case, track=track, annotator=annotator).timeline
    tell(f"cleared the {track} labels of {case}")
    if left:
        tell("what a person hid stays hidden; `trocar outside show` or `reset` ends that")


@commands.command()
def history(case: CaseArgument, as_json: JsonOption = False, library: LibraryOption = None) -> None:
    """List every revision of a case's labels."""
    revisions = open_library(library).label_history(case)
    header = ["revision", "saved_at", "track", "annotator", "spans", "reference", "origin"]
    rows = [
        [r.number, r.saved_at, r.track, r.annotator, len(r.timeline), r.is_reference, r.origin]
        for r in revisions
    ]
    if as_json:
        entries = [
            dict(zip(header, row, strict=True))
            | {"action": revision.action, "author": revision.author}
            for row, revision in zip(rows, revisions, strict=True)
        ]
        print_json({"revisions": entries})
    else:
        marked = [
            [*row[:-2], "yes" if row[-2] else "", row[-1], revision.author]
            for row, revision in zip(rows, revisions, strict=True)
        ]
        print_table([*header, "author"], marked, right=["revision", "spans"])


@commands.command()
def restore(
    case: CaseArgument,
    revision: Annotated[
        int | None, typer.Option(help="From `history`. Default: the track's last but one.")
    ] = None,
    track: TrackOption = "phase",
    library: LibraryOption = None,
) -> None:
    """Bring back labels that were replaced, as the reference."""
    restored = open_library(library).restore_labels(case, revision=revision, track=track)
    tell(f"the {restored.track} labels of {case} are back; spans: {len(restored.timeline)}")


@commands.command()
def reference(
    case: CaseArgument,
    annotator: Annotated[str, typer.Argument(help="Whose labels.")],
    track: TrackOption = "phase",
    library: LibraryOption = None,
) -> None:
    """Choose whose labels of a case are shown, trained on and scored against.

    The annotator "" is the set that has no name.
    """
    open_library(library).choose_reference(case, annotator=annotator, track=track)
    tell(f"the reference for the {track} labels of {case} is now the set by {annotator!r}")


def _has_terminal() -> bool:
    """A script is never asked: it gets the report, which says how to bring labels back."""
    return sys.stdin.isatty() and sys.stderr.isatty()


def _clock(time_s: float) -> str:
    return format_time(time_s, decimals=2)
