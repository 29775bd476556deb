"""Finding label files, and telling their formats."""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from trocar.clock import parse_time
from trocar.errors import InputError, UsageError, code_of
from trocar.labels import (
    anvil,
    cataract101,
    chapters,
    cholec80,
    class_folders,
    elan,
    jigsaws,
    label_studio,
    multibypass,
    nested,
    table,
    trocar_json,
    via,
    webvtt,
)
from trocar.labels.annotation import (
    MAX_SPANS,
    Annotation,
    CaseListError,
    NotLabelsError,
    at,
    mistake,
)
from trocar.labels.fitting import to_tracks
from trocar.labels.frames import Extent
from trocar.labels.names import tidy, track_name
from trocar.labels.options import ReadOptions, RecordingOf, parse_columns
from trocar.labels.sheets import OTHER_SPREADSHEETS, WORKBOOK_SUFFIXES, Sheet
from trocar.labels.text import check_file, read_text
from trocar.timeline import Timeline

PathLike = str | os.PathLike[str]
_TABLE_SUFFIXES = (".csv", ".tsv", *WORKBOOK_SUFFIXES, *OTHER_SPREADSHEETS)
# In a folder, a file with one of the first endings should be labels; one of the rest may be.
_LIKELY = (*_TABLE_SUFFIXES, ".anvil", ".eaf", ".vtt")
_POSSIBLE = (".txt", ".json", ".jsonl", ".xml")
_NESTED = (".json", ".jsonl", ".anvil", ".eaf", ".xml")
# The codes of failures that a person can settle by saying what a table's columns hold.
_TABLE_DOUBTS = (
    *("needs_columns", "needs_unit", "other_unit"),
    *("ambiguous_clock", "ambiguous_unit", "clock_misread"),
)
# And those that a person can settle for a file of any format.
_DOUBTS = ("needs_fps", "needs_track", "no_case_fits", "ambiguous_case", "unknown_cases")


@dataclass(slots=True)
class ParsedFiles:
    files: dict[Path, list[Annotation]] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)
    passed_over: list[Path] = field(default_factory=list)
    questions: list[table.Question] = field(default_factory=list)  # about files that failed

    @property
    def annotations(self) -> list[Annotation]:
        return [annotation for file in self.files.values() for annotation in file]

    def fail(self, path: Path, message: str) -> None:
        self.failures.append(message)
        code = code_of(message)
        if sheets := _sheets_of(path) if code in _DOUBTS + _TABLE_DOUBTS else []:
            self.questions.append(table.question(path, sheets[0], message))
        elif code in _DOUBTS:
            self.questions.append(table.Question(str(path), message, [], [], []))


def read_timeline(
    path: PathLike,
    *,
    fps: float | None = None,
    unit: str | None = None,
    columns: str | Sequence[str] | None = None,
    track: str | None = None,
    duration_s: float | None = None,
) -> Timeline:
    """The labels of a file about one case: its first track, or the one named."""
    recording = Extent(duration_s) if duration_s else None
    reading = read_all(
        [path], fps=fps, unit=unit, columns=columns, recording_of=lambda *_: recording
    )
    if reading.failures:
        raise InputError(reading.failures[0])
    found = [one for one in reading.annotations if track is None or one.track == track_name(track)]
    found = [one for one in found if one.track == found[0].track]
    if len(found) != 1:
        raise UsageError(f"{path} holds {len(found)} such timelines, not one; use read_all")
    return to_tracks(found[0], duration_s=duration_s)[found[0].track]


def read_all(
    paths: Iterable[PathLike],
    *,
    fps: float | None = None,
    unit: str | None = None,
    columns: str | Sequence[str] | None = None,
    recording_of: RecordingOf = lambda *_: None,
    name_phases: bool = True,
) -> ParsedFiles:
    """Read files and folders. A file that cannot be read is reported, and the rest go on."""
    options = ReadOptions(fps, unit, parse_columns(columns), recording_of)
    reading = ParsedFiles()
    seen: set[Path] = set()
    for given in map(Path, paths):
        files = _files_under(given) if given.is_dir() else [given]
        passed_over_before = len(reading.passed_over)
        for path in files:
            try:
                check_file(path)
                main = cataract101.main_table(path)
                if (real := (path := main or path).resolve()) not in seen:
                    seen.add(real)
                    found = cataract101.read(path, fps=fps) if main else _read(path, options)
                    reading.files[path] = _checked(path, found)
            except NotLabelsError as error:
                is_stray = isinstance(error, CaseListError) or path.suffix.lower() in _POSSIBLE
                if given.is_dir() and is_stray:
                    reading.passed_over.append(path)
                else:
                    reading.failures.append(str(error))
            except InputError as error:
                reading.fail(path, str(error))
            except OSError as error:
                reading.failures.append(f"{path}: {error.strerror}")
        if len(reading.passed_over) - passed_over_before == len(files):
            clips = class_folders.read(given)
            reading.files.update((clip.path, [clip]) for clip in clips)
            if not clips:
                reading.failures.append(f"{given}: no label files, and no folder for each class")
    if name_phases:
        cholec80.name_phases(reading.annotations)
    return reading


def _files_under(folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in (*_LIKELY, *_POSSIBLE)
        and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
        and not path.is_dir()
    )


def _checked(path: Path, annotations: list[Annotation]) -> list[Annotation]:
    if not any(annotation.entries for annotation in annotations):
        raise InputError(f"{path}: there are no labels in it")
    for annotation in annotations:
        with at(path, f"track {annotation.track[:30]!r}"):
            annotation.track = track_name(annotation.track)
        annotation.annotator = tidy(annotation.annotator)
        if (count := len(annotation.entries)) > MAX_SPANS:
            raise InputError(f"{path}: a track holds at most {MAX_SPANS:,} spans, not {count:,}")
    return [annotation for annotation in annotations if annotation.entries]


def _read(path: Path, options: ReadOptions) -> list[Annotation]:
    suffix, fps = path.suffix.lower(), options.fps
    if suffix in _NESTED:
        found = _open_nested(path, fps)
        with at(path, "at the top"):
            return table.read(path, [found], options) if isinstance(found, Sheet) else found()
    text = "" if suffix in (*WORKBOOK_SUFFIXES, *OTHER_SPREADSHEETS) else read_text(path)
    if via.recognises_csv(text):
        return via.read_csv(path, text)
    if suffix == ".vtt" or webvtt.recognises(text):
        return webvtt.read(path, text)
    if chapters.recognises(text):
        return chapters.read(path, text)
    if suffix not in _TABLE_SUFFIXES and not options.columns:
        if jigsaws.recognises(text, fps=fps):
            return jigsaws.read(path, text, fps=fps)
        if cholec80.recognises(text):
            return cholec80.read(path, text, fps=fps, recording=options.recording_of(path, None))
    return table.read(path, table.sheets_of(path), options)


def _sheets_of(path: Path) -> list[Sheet]:
    """None for a file whose format leaves no doubt about its columns."""
    with suppress(InputError):
        if (suffix := path.suffix.lower()) in _NESTED:
            return [found] if isinstance(found := _open_nested(path, None), Sheet) else []
        if suffix not in (".vtt", ".srt"):
            return table.sheets_of(path)
    return []


def _open_nested(path: Path, fps: float | None) -> Callable[[], list[Annotation]] | Sheet:
    """The reader of a known format of JSON or XML, or else the table that the file holds."""
    if not path.suffix.lower().startswith(".json"):
        if (root := _xml(path)).tag == elan.ROOT:
            return partial(elan.read, path, root)
        if anvil.recognises(root):
            return partial(anvil.read, path, root)
        document = nested.as_document(root)
    else:
        document = _json(path, text := read_text(path))
        for module in (trocar_json, multibypass, via):
            if module.recognises(document):
                return partial(module.read, path, document)
        if label_studio.recognises(text):
            return partial(label_studio.read, path, document, fps=fps)
    if sheet := nested.sheet_of(document):
        return sheet
    raise NotLabelsError(f"{path}: no records in it have a start, so it holds no labels")


def _xml(path: Path) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(read_text(path, encodings=None))  # XML names its own
    except ElementTree.ParseError as error:
        raise mistake(path, f"row {error.position[0]}", f"broken XML ({error})") from error


def _json(path: Path, text: str) -> Any:
    if path.suffix.lower() == ".jsonl":
        text = "[" + ",\n".join(filter(str.strip, text.split("\n"))) + "]"
    try:
        return json.loads(text, parse_constant=parse_time)  # refuses NaN and Infinity
    except json.JSONDecodeError as error:
        raise mistake(path, f"row {error.lineno}", f"broken JSON ({error.msg})") from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"{path}: broken JSON ({error})") from error
