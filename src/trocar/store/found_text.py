"""Stored places and times of burnt-in text. What the text says is never stored."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from trocar.privacy.boxes import Box
from trocar.store.arrays import sound_arrays, write_arrays
from trocar.store.case_files import CaseFiles


@dataclass(frozen=True, slots=True)
class FoundText:
    boxes: list[Box]
    is_looked_at: NDArray[np.bool_]
    """For each second."""


def file_of(files: CaseFiles, *, method: str) -> Path:
    return files.folder / f"text-{method}.safetensors"


def read(file: Path) -> FoundText | None:
    """None if the file is missing or damaged."""
    if (arrays := sound_arrays(file)) is None:
        return None
    rows = arrays["boxes"].reshape(-1, 7).tolist()
    boxes = [
        Box(left, top, right, bottom, start_s, end_s, "text", int(appearance))
        for left, top, right, bottom, start_s, end_s, appearance in rows
    ]
    return FoundText(boxes, arrays["is_looked_at"].astype(bool))


def write(file: Path, found: FoundText) -> None:
    rows = np.array([(*b.edges, b.start_s, b.end_s, b.appearance) for b in found.boxes], np.float64)
    write_arrays(file, {"boxes": rows.ravel(), "is_looked_at": found.is_looked_at.astype(np.uint8)})
