"""Uploaded label files: unpacking them, and the report of their import."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from trocar.errors import UsageError, code_of
from trocar.labels.words import natural_key
from trocar.library.aliases import alias_of
from trocar.library.annotation.importing import Preview
from trocar.library.verbs import Library
from trocar.palette import colour_of
from trocar.store.cases import printable
from trocar.store.served_files import file_name

MOST_FILES = 500


@dataclass(frozen=True, slots=True, kw_only=True)
class ReplacedLabels:
    """A person's labels on one track, which a file replaces."""

    case_id: str
    case: str
    track: str
    file: str
    labels: list[str]
    revision: int  # restoring it brings them back


@dataclass(frozen=True, slots=True, kw_only=True)
class TableQuestion:
    """A file that a person must say more about. Only a table has a header, rows and columns."""

    index: int  # among the files sent
    cause: str
    code: str | None
    header: list[str]
    rows: list[list[str]]
    columns: list[str]  # the likeliest role of each, or `-`


@dataclass(frozen=True, slots=True)
class PreviewedSpan:
    start_s: float
    end_s: float
    label: str
    colour: str


@dataclass(frozen=True, slots=True)
class PreviewedTrack:
    case: str
    track: str
    duration_s: float
    spans: list[PreviewedSpan]


@dataclass(frozen=True, slots=True)
class ImportedLabels:
    cases: list[str]
    notes: list[str]
    failures: list[str]
    codes: list[str]  # of the notes and failures
    replaced: list[ReplacedLabels]
    questions: list[TableQuestion]
    previews: list[PreviewedTrack]  # of a dry run


def unpacked(body: Path, names: Sequence[str], sizes_bytes: Sequence[int]) -> list[Path]:
    """Cut files that were sent one after the other into a folder beside `body`.

    A lone file needs no size.
    """
    total = body.stat().st_size
    sizes_bytes = sizes_bytes or [total]
    if len(sizes_bytes) != len(names) or sum(sizes_bytes) != total:
        raise UsageError(f"give a size for each name; together they are the body's {total:,} bytes")
    folder = body.with_name("imported")
    files = [folder / file_name(name) for name in names]
    folder.mkdir()
    with body.open("rb") as source:
        for file, size_bytes in zip(files, sizes_bytes, strict=True):
            if file.exists():
                raise UsageError(f"two of the files are called {file.name}; rename one")
            file.write_bytes(source.read(size_bytes))
    return files


def import_files(
    library: Library,
    files: Sequence[Path],
    *,
    dry_run: bool,
    case: str | None,
    columns: str | None,
    unit: str | None,
    fps: float | None,
    track: str | None = None,
    skip_unknown: bool = False,
) -> ImportedLabels:
    """Import files of one folder. The messages name them as their sender does."""
    report = library.import_labels(
        files,
        dry_run=dry_run,
        case=case,
        columns=columns,
        unit=unit,
        fps=fps,
        track=track,
        skip_unknown=skip_unknown,
    )

    def as_sent(line: str) -> str:
        for file in files:
            line = line.replace(str(file), file.name)
        return printable(line)

    replaced = [
        ReplacedLabels(
            case_id=alias_of(library.case(one.case)),
            case=one.case,
            track=one.track,
            file=as_sent(one.file),
            labels=list(one.replaced_labels),
            revision=one.replaced_revision,
        )
        for one in report.imported
        if one.replaced_revision and one.replaced_labels
    ]
    return ImportedLabels(
        cases=sorted({one.case for one in report.imported}, key=natural_key),
        notes=[as_sent(line) for line in report.notes],
        failures=[as_sent(line) for line in report.failures],
        codes=sorted(set(filter(None, map(code_of, report.notes + report.failures)))),
        replaced=replaced,
        questions=[
            TableQuestion(
                index=files.index(Path(one.file)),
                cause=as_sent(one.cause),
                code=code_of(one.cause),
                header=one.header,
                rows=one.rows,
                columns=one.columns,
            )
            for one in report.questions
            if Path(one.file) in files
        ],
        previews=list(map(_coloured, report.previews)),
    )


def _coloured(preview: Preview) -> PreviewedTrack:
    labels = dict.fromkeys(span.label for span in preview.spans)
    colours = {label: colour_of(index) for index, label in enumerate(labels)}
    spans = [PreviewedSpan(s.start_s, s.end_s, s.label, colours[s.label]) for s in preview.spans]
    return PreviewedTrack(preview.case, preview.track, preview.duration_s, spans)
