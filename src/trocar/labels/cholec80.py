"""Cholec80 and M2CAI text: a row for each frame, with its phase or with a 0 or 1 for each tool."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from statistics import median_low

import numpy as np

from trocar.labels.annotation import OPEN_END, Annotation, Entry, LabelSet, mistake
from trocar.labels.text import words_by_row
from trocar.timeline import PHASE_TRACK, UNLABELLED, Timeline
from trocar.workflows import CHOLEC80_PHASES, CHOLEC80_TOOLS, M2CAI_PHASES

FPS = 25.0
TOOLS_TRACK = "tools"
_OPENING = re.compile(
    r"\s*(frame[ \t]+\S|\d[\d.e+]*[ \t]+(\d[\d.e+]*[ \t]*$|[^\W\d]))", re.I | re.M
)
_NAMED_TRACK = re.compile(r"Frame \((.+)\)")
# As numpy.savetxt and pandas write whole numbers.
_FLOAT = re.compile(r"(?<!\S)(?:\d+\.0+|\d(?:\.\d+)?[eE]\+0\d)(?!\S)")
_CHOLEC80_FILE = re.compile(r"video\d+.*|.*[-_]phase([-_].*)?", re.I)


def recognises(text: str) -> bool:
    return bool(_OPENING.match(text))


def read(path: Path, text: str, *, fps: float | None) -> list[Annotation]:
    rows = words_by_row(text)
    header = rows.pop(0)[1] if rows[0][1][0].casefold() == "frame" else []
    if not rows:
        raise mistake(path, "row 1", "there is a header but no labels")
    if header and "\t" in (first_row := text.lstrip().partition("\n")[0].strip()):
        header = [name.strip() for name in first_row.split("\t")]
    if not rows[0][1][0].isdecimal():
        rows = [(number, [_FLOAT.sub(_as_whole, word) for word in words]) for number, words in rows]
    frames = _frames(path, rows)
    step = median_low(b - a for a, b in pairwise(frames)) if len(frames) > 1 else 1
    # A jump in the numbering is a gap in the labels.
    ends = [b if b - a < 2 * step else a + step for a, b in pairwise(frames)] + [frames[-1] + step]
    annotation = Annotation(path=path, format="Cholec80", entries=[], fps=(fps := fps or FPS))
    annotation.row_s = step / fps

    def runs(labels: Sequence[str], ends: Sequence[float]) -> list[Entry]:
        firsts = [
            row
            for row in range(len(rows))
            if not row or labels[row] != labels[row - 1] or frames[row] != ends[row - 1]
        ]
        return [
            Entry(f"row {rows[first][0]}", frames[first] / fps, ends[stop - 1] / fps, labels[first])
            for first, stop in pairwise([*firsts, len(rows)])
            if labels[first]
        ]

    named_track = _NAMED_TRACK.fullmatch(header[0]) if header else None
    if len(header) > 2 or named_track:
        annotation.track = named_track[1] if named_track else TOOLS_TRACK
        for number, words in rows:
            if len(words) != len(header) or not {"0", "1"}.issuperset(words[1:]):
                cause = f"after the frame come {len(header) - 1} tools, each 0 or 1"
                raise mistake(path, f"row {number}", cause)
        for column, tool in enumerate(header[1:], start=1):
            annotation.entries += runs([tool * int(words[column]) for _, words in rows], ends)
        return [annotation]

    labels = [" ".join(words[1:]) for _, words in rows]
    if "" in labels:
        raise mistake(path, f"row {rows[labels.index('')][0]}", "the frame has no phase")
    annotation.numbered = not header and labels[0].isdecimal()
    if annotation.numbered and (odd := [row for row in rows if not _is_number(row[1][1:])]):
        raise mistake(path, f"row {odd[0][0]}", f"{' '.join(odd[0][1][1:])!r} is no phase number")
    if step > 10 * fps and all(a != b for a, b in pairwise(labels)):  # a row for each change
        annotation.entries, annotation.row_s = runs(labels, [*frames[1:], OPEN_END]), 0
    else:
        annotation.entries = runs(labels, ends)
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
        phases = zip(frames, timeline.sample(middles_s, labels=names), strict=True)
        rows = [f"{frame}\t{names[phase]}" for frame, phase in phases if phase != UNLABELLED]
        return "\n".join(["Frame\tPhase", *rows, ""])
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


def _is_present(timeline: Timeline, label: str, times_s: np.typing.ArrayLike) -> list[int]:
    return list((timeline.sample(times_s, labels=[label]) != UNLABELLED).astype(int))


def _as_whole(number: re.Match[str]) -> str:
    return f"{float(number[0]):.12g}"


def _is_number(words: list[str]) -> bool:
    return len(words) == 1 and words[0].isdecimal() and len(words[0]) < 10


def _frames(path: Path, rows: list[tuple[int, list[str]]]) -> list[int]:
    frames = [-1]
    for number, words in rows:
        if not words[0].isdecimal() or len(words[0]) > 10:
            raise mistake(path, f"row {number}", f"{words[0]!r} is not a frame number")
        frames.append(int(words[0]))
        if frames[-1] <= frames[-2]:
            cause = f"frame {frames[-1]} follows frame {frames[-2]}; the numbers must go up"
            raise mistake(path, f"row {number}", cause)
    return frames[1:]
