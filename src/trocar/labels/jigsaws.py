"""JIGSAWS transcriptions: `first last gesture`, in frames, with the last frame included."""

import re
from pathlib import Path

from trocar.labels.annotation import Annotation, Entry, mistake
from trocar.labels.lines import MARK

FPS = 30.0
_ROW = re.compile(r"\s*(\d{1,10})[ \t]+(\d{1,10})[ \t]+(G\d+)\s*$", re.I | re.M)
_ANY_LABEL = re.compile(r"\s*(\d{1,10})[ \t]+(\d{1,10})[ \t]+(\S*[^\W\d].*)")


def recognises(text: str, *, fps: float | None) -> bool:
    """With labels other than gestures, only a given rate shows that the numbers are frames."""
    if not fps:
        return bool(_ROW.match(text))
    label = row[3].strip() if (row := _ANY_LABEL.match(text)) else ""
    has_more_columns = "\t" in label or any(map(MARK.fullmatch, label.split()[1:][-1:]))
    return bool(label) and not has_more_columns


def read(path: Path, text: str, *, fps: float | None) -> list[Annotation]:
    fps = fps or FPS
    entries = []
    for number, words in enumerate(map(str.split, text.split("\n")), start=1):
        if not words:
            continue
        if not (row := _ANY_LABEL.fullmatch(" ".join(words))):
            cause = f"{' '.join(words)!r} is not a first frame, a last frame and a gesture"
            raise mistake(path, f"row {number}", cause)
        entries.append(Entry(f"row {number}", int(row[1]) / fps, (int(row[2]) + 1) / fps, row[3]))
    return [Annotation(path=path, format="JIGSAWS", entries=entries, fps=fps)]
