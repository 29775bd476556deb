"""Cholec80 and M2CAI text: a row for each frame, with its phase or with a 0 or 1 for each tool."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trocar.labels.annotation import (
    MAX_SPANS,
    OPEN_END,
    Annotation,
    Entry,
    LabelSet,
    joined,
    mistake,
    until_next,
)
from trocar.labels.frames import Extent, filling_rate
from trocar.labels.layout import unsure, usual_track
from trocar.labels.names import says_none
from trocar.timeline import PHASE_TRACK, UNLABELLED, Timeline
from trocar.workflows import CHOLEC80_PHASES, CHOLEC80_TOOLS, M2CAI_PHASES

FPS = 25.0
_SAME_RATE = 0.02
TOOLS_TRACK = "tools"
_OPENING = re.compile(
    r"\s*(frame[ \t]+\S|\d[\d.e+]*[ \t]+-?\d[\d.e+]*[ \t]*$|\d+[ \t]+[^\W\d])", re.I | re.M
)
# A row with more than a frame and a label: an end before it, or a cell or two times after it.
_WIDER = re.compile(
    r"^\d[\d.]*+[ \t]++(?:\d[\d.]*+[ \t]++[^\W\d]|[^\t\n]++\t++ *+\S"
    r"|[^\W\d].*(?: \d[\d.:]*+ ++\d[\d.:]*+|\d:\d\d) *$)",
    re.M,
)
_LETTERS_LOOKED_AT = 2000
_HEADER = re.compile(r"\s*frame\b.*", re.I)
_FLAGS = re.compile(r"\s*\S+(?:[ \t]+[01](?:\.0+)?)+[ \t]*$", re.M)
# A row, and the next ones that differ from it only in their frame. Most files have few such runs.
_RUN = re.compile(r"^[^\S\n]*(\S+)(.*)((?:\n *[0-9]{1,10}\2$){0,4096})", re.M)
_NAMED_TRACK = re.compile(r"Frame \((.+)\)")
# As numpy.savetxt and pandas write whole numbers.
_FLOAT = re.compile(r"(?<!\S)(?:\d+\.0+|\d(?:\.\d+)?[eE]\+0\d)(?!\S)")
_CHOLEC80_FILE = re.compile(r"video\d+.*|.*[-_]phase([-_].*)?", re.I)


class _Run(NamedTuple):
    first: int  # among the frames
    row: int
    words: list[str]


def recognises(text: str) -> bool:
    """With more columns than a frame and its label, only zeros and ones make it such a file."""
    if (heading := _HEADER.match(text)) and len(_headings(heading[0])) > 2:
        return bool(_OPENING.match(text) and _FLAGS.match(text, heading.end()))
    return bool(_OPENING.match(text)) and not _WIDER.search(text, 0, _LETTERS_LOOKED_AT)


def read(path: Path, text: str, *, fps: float | None, recording: Extent | None) -> list[Annotation]:
    heading = found[0] if (found := _HEADER.match(text)) else ""
    header = _headings(heading)
    frames, runs = _rows(path, text[len(heading) :], row=heading.count("\n") + 1)
    steps = np.diff(frames)
    step = int(np.sort(steps)[(len(steps) - 1) // 2]) if len(steps) else 1
    fit_as_seconds = recording and recording.duration_s / 4 < frames[-1] <= recording.duration_s
    if fit_as_seconds and not (header or fps) and len(runs) == len(frames) and step != FPS:
        raise unsure(path, "its numbers may be seconds or frames")
    filling = filling_rate(frames[-1], recording, step=step)
    if filling and abs(filling / FPS - 1) > _SAME_RATE:
        fps = fps or filling
    # Trocar's own export counts from 0 at 25 fps, and its first label may lie at frame 1.
    if frames[0] == 1 and (filling or (fps or FPS) != FPS):
        frames = frames - 1
    annotation = Annotation(path=path, format="Cholec80", entries=[], fps=(fps := fps or FPS))
    annotation.row_s = step / fps
    # A jump in the numbering is a gap in the labels.
    jumps = steps >= 2 * step
    ends = frames + np.append(np.where(jumps, step, steps), step)
    runs = _cut(runs, before=np.flatnonzero(jumps) + 1)
    firsts = np.array([*(run.first for run in runs), len(frames)])
    starts_s, ends_s = (frames[firsts[:-1]] / fps).tolist(), (ends[firsts[1:] - 1] / fps).tolist()
    entries = [
        Entry(f"row {run.row}", start_s, end_s, " ".join(run.words))
        for run, start_s, end_s in zip(runs, starts_s, ends_s, strict=True)
    ]

    named_track = _NAMED_TRACK.fullmatch(header[0].strip()) if header else None
    if len(header) > 2 or named_track or set(header) & set(CHOLEC80_TOOLS):
        annotation.track = named_track[1] if named_track else TOOLS_TRACK
        annotation.entries = _tools(path, entries, tools=[name.strip() for name in header[1:]])
        annotation.rows_end_s = entries[-1].end_s
        return [annotation]

    annotation.track = usual_track(header[-1] if header else "")
    annotation.rows_end_s = entries[-1].end_s
    labelled = [entry for entry in entries if not says_none(entry.label)]
    annotation.numbered = not header and any(one.label.isdecimal() for one in labelled[:1])
    for place, _, _, label, *_ in labelled:
        if not label:
            raise mistake(path, place, "the frame has no phase")
        if annotation.numbered and not (label.isdecimal() and len(label) < 10):
            raise mistake(path, place, f"{label!r} is no phase number")
    all_differ = len(entries) == len(frames) and all(
        earlier.label != later.label for earlier, later in pairwise(entries)
    )
    if step > 10 * fps and all_differ:  # a row for each change
        marks = (entry._replace(end_s=OPEN_END) for entry in entries)
        entries, annotation.row_s, annotation.rows_end_s = until_next(path, marks), 0, 0
    annotation.entries = joined(entry for entry in entries if not says_none(entry.label))
    return [annotation]


def name_phases(annotations: Sequence[Annotation]) -> None:
    """Name the numbered phases of files that are called as a benchmark's are, and fit it.

    The files are judged together, since one alone may lack the number that shows a misfit.
    """
    numbered = [one for one in annotations if one.numbered]
    m2cai = [one for one in numbered if "workflow_video" in one.path.stem.lower()]
    others = [one for one in numbered if "workflow_video" not in one.path.stem.lower()]
    cholec80 = [one for one in others if _CHOLEC80_FILE.fullmatch(one.path.stem)]
    for benchmark, phases, group in (
        ("M2CAI", M2CAI_PHASES, m2cai),
        ("Cholec80", CHOLEC80_PHASES, cholec80),
    ):
        if all(int(entry.label) < len(phases) for one in group for entry in one.entries):
            for one in group:
                one.entries = [e._replace(label=phases[int(e.label)]) for e in one.entries]
                one.numbered = False
                one.notes.append(f"phase numbers were given {benchmark}'s names")


def write(labels: LabelSet) -> str:
    """Rows at 25 fps. Gaps in the phases have no rows."""
    timeline, names = labels.timeline, labels.timeline.labels
    whole_seconds = all(s.start_s % 1 == s.end_s % 1 == 0 for s in timeline)
    step = int(FPS) if whole_seconds and labels.track != PHASE_TRACK else 1
    frames = np.arange(0, round(timeline.end_s * FPS), step)
    middles_s = (frames + 0.5) / FPS
    if labels.track == PHASE_TRACK:
        blocks = ["Frame\tPhase\n"]
        for span in timeline:
            its_frames = range(*middles_s.searchsorted((span.start_s, span.end_s)))
            blocks.append(f"\t{span.label}\n".join([*map(str, its_frames), ""]))
        return "".join(blocks)
    if labels.track == TOOLS_TRACK and set(names) <= set(CHOLEC80_TOOLS):
        names = CHOLEC80_TOOLS  # scripts find these columns by position
    present = [_is_present(timeline, name, middles_s) for name in names]
    rows = ["\t".join(map(str, row)) for row in zip(frames.tolist(), *present, strict=True)]
    # Columns are taken for tools, and a single one for phases, unless the heading names a track.
    heading = (
        "Frame" if labels.track == TOOLS_TRACK and len(names) > 1 else f"Frame ({labels.track})"
    )
    return "\n".join(["\t".join([heading, *names]), *rows, ""])


def file_suffix(track: str) -> str:
    return "-tool.txt" if track == TOOLS_TRACK else f"-{track}.txt"


def _headings(line: str) -> list[str]:
    return line.strip().split("\t" if "\t" in line.strip() else None) if line else []


def _is_present(timeline: Timeline, label: str, times_s: NDArray[np.float64]) -> list[int]:
    return list((timeline.sample(times_s, labels=[label]) != UNLABELLED).astype(int).tolist())


def _rows(path: Path, text: str, *, row: int) -> tuple[NDArray[np.int64], list[_Run]]:
    """Every row's frame, and the runs of rows that say the same. `text` begins in `row`."""
    if not (opening := _RUN.search(text)):
        raise mistake(path, "row 1", "there is a header but no labels")
    if not opening[1].isdecimal():
        text = _FLOAT.sub(lambda number: f"{float(number[0]):.12g}", text)
    runs: list[_Run] = []
    numbers, count, changes, counted_to = [], 0, 0, 0
    for found in _RUN.finditer(text):
        frame, said, repeats = found.groups()
        row, counted_to = row + text.count("\n", counted_to, found.start()), found.start()
        if not (frame.isascii() and frame.isdecimal()) or len(frame) > 10:
            raise mistake(path, f"row {row}", f"{frame!r} is not a frame number")
        runs.append(_Run(count, row, said.split()))
        changes += len(runs) > 1 and runs[-1].words != runs[-2].words
        if changes > MAX_SPANS:
            raise mistake(path, f"row {row}", f"the labels may change {MAX_SPANS:,} times at most")
        numbers.append(frame + f"{repeats}\n".replace(f"{said}\n", "\n"))
        count += 1 + repeats.count("\n")
    frames = np.fromstring("".join(numbers), dtype=np.int64, sep=" ")
    for at in np.flatnonzero(np.diff(frames) <= 0)[:1] + 1:
        cause = f"frame {frames[at]} follows frame {frames[at - 1]}; the numbers must go up"
        raise mistake(path, f"row {_run_from(runs, at).row}", cause)
    return frames, runs


def _run_from(runs: Sequence[_Run], first: int) -> _Run:
    run = runs[bisect_right(runs, first, key=lambda run: run.first) - 1]
    return _Run(first, run.row + first - run.first, run.words)


def _cut(runs: list[_Run], *, before: NDArray[np.intp]) -> list[_Run]:
    cuts = set(before.tolist()) - {run.first for run in runs}
    return sorted([*runs, *(_run_from(runs, first) for first in cuts)])


def _tools(path: Path, rows: Sequence[Entry], *, tools: Sequence[str]) -> list[Entry]:
    """Each of `rows` has its zeros and ones for a label."""
    by_tool: list[list[Entry]] = [[] for _ in tools]
    for row in rows:
        flags = row.label.split()
        if len(flags) != len(tools) or not {"0", "1"}.issuperset(flags):
            raise mistake(path, row.place, f"after the frame come {len(tools)} tools, each 0 or 1")
        for tool, entries, flag in zip(tools, by_tool, flags, strict=True):
            if flag == "1":
                entries.append(row._replace(label=tool))
    return [entry for entries in by_tool for entry in joined(entries)]
