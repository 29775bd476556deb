"""Labels written to files that read back the same."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from trocar.errors import UsageError
from trocar.files import portable_name
from trocar.labels import cholec80, table, trocar_json, webvtt
from trocar.labels.annotation import LabelSet
from trocar.labels.sheets import csv_text, xlsx_bytes
from trocar.outputs import check_output, opens_with, writing_output
from trocar.timeline import PHASE_TRACK, Timeline

SUFFIXES = {"csv": ".csv", "xlsx": ".xlsx", "json": ".json", "vtt": ".vtt", "cholec80": ".txt"}
ONE_SET_A_FILE = ("vtt", "cholec80")


def choose_format(target: Path | None, format: str | None) -> str:
    """The format named, else the one that the file's ending stands for, else CSV."""
    suffix = target.suffix.lower() if target and not target.is_dir() else ""
    by_suffix = {suffix: name for name, suffix in SUFFIXES.items()}
    chosen = (format or by_suffix.get(suffix, suffix) or "csv").lower().replace("webvtt", "vtt")
    if chosen not in SUFFIXES:
        raise UsageError(f"there is no format {chosen!r}; use {', '.join(SUFFIXES)}")
    if format and suffix in by_suffix and by_suffix[suffix] != chosen:
        raise UsageError(f"a {chosen} file ends in {SUFFIXES[chosen]}, not in {suffix}")
    return chosen


def encode(sets: Sequence[LabelSet], *, format: str) -> bytes:
    """The content of one file."""
    format = choose_format(None, format)
    if format in ONE_SET_A_FILE:
        if len(sets) != 1:
            raise UsageError(
                f"a {format} file holds one track of one case, and there are {len(sets)}",
                code="too_many_sets",
            )
        return (webvtt.write if format == "vtt" else cholec80.write)(sets[0]).encode()
    if format == "xlsx":
        return xlsx_bytes(table.rows(sets), title="labels")
    if format == "json":
        return trocar_json.write(sets).encode()
    text = csv_text(table.rows(sets))
    # Excel takes a file for UTF-8 only if it opens with the mark.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def write(sets: Sequence[LabelSet], target: Path, *, format: str | None = None) -> list[Path]:
    """Write one file, or into a folder if `target` lacks the format's ending."""
    format = choose_format(target, format)
    if target.suffix.lower() == SUFFIXES[format] and not target.is_dir():
        files = {target: sets}
    elif format in ONE_SET_A_FILE:
        files = {target / _file_name(one, format): [one] for one in sets}
        if len({str(file).casefold() for file in files}) < len(sets):
            raise UsageError("two of these sets would get one file name; export them one by one")
    else:
        files = {target / f"labels{SUFFIXES[format]}": sets}
    for file, its_sets in files.items():
        check_output(file, kind="export", is_earlier=partial(_is_an_export, its_sets, format))
    for file, its_sets in files.items():
        with writing_output(file) as draft:
            file.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(encode(its_sets, format=format))
    return list(files)


def _is_an_export(sets: Sequence[LabelSet], format: str, file: Path) -> bool:
    if format == "cholec80":  # which has no place for a mark, so only the very same will do
        return file.read_bytes() == encode(sets, format=format)
    if format in ("csv", "xlsx"):
        return table.is_an_export(file)
    return opens_with(webvtt.NOTE if format == "vtt" else '{\n "sets": [')(file)


def people_only(sets: Sequence[LabelSet]) -> list[LabelSet]:
    made = [Timeline(span for span in one.timeline if span.source == "person") for one in sets]
    return [one._replace(timeline=kept) for one, kept in zip(sets, made, strict=True) if kept]


def _file_name(labels: LabelSet, format: str) -> str:
    if format == "cholec80":
        name = labels.case + cholec80.file_suffix(labels.track)
    else:
        name = labels.case + f"-{labels.track}" * (labels.track != PHASE_TRACK) + ".vtt"
    return portable_name(re.sub(r"^\.", "_", name))
