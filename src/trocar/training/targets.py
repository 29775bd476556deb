"""What labels say of each frame, beyond its phase."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from trocar.errors import UsageError
from trocar.timeline import Timeline
from trocar.training.operation import Operation

TOOL_TRACK = "tools"


def labels_with_frames(operation: Operation) -> list[str]:
    """Its phases, but for any whose spans all fall between frames."""
    labels = operation.phases.labels
    classes = set(operation.phases.sample(operation.times_s, labels=labels).tolist())
    return [label for index, label in enumerate(labels) if index in classes]


def labels_to_learn(operations: Iterable[Operation]) -> list[str]:
    """In order of appearance. There are two or more."""
    labels = list(dict.fromkeys(label for op in operations for label in labels_with_frames(op)))
    if len(labels) < 2:
        found = f"only {labels[0]!r}" if labels else "none"
        raise UsageError(
            f"training needs frames of two phases or more, and the labels give {found}: "
            "add some with `trocar labels import`"
        )
    return labels


def tool_names(operations: Iterable[Operation]) -> list[str]:
    return sorted(
        {name for op in operations for name in op.tracks.get(TOOL_TRACK, Timeline()).labels}
    )


def tool_presence(operation: Operation, tools: Sequence[str]) -> NDArray[np.float32]:
    """Shaped (frame, tool): 1 or 0, and NaN outside the stretch in which tools were labelled."""
    times_s, track = operation.times_s, operation.tracks.get(TOOL_TRACK)
    presence = np.full((len(times_s), len(tools)), np.nan, dtype=np.float32)
    if track:
        covered = slice(*times_s.searchsorted((track.spans[0].start_s, track.end_s)))
        for index, tool in enumerate(tools):
            presence[covered, index] = track.sample(times_s[covered], labels=[tool]) == 0
    return presence


def progress_in_span(classes: NDArray[np.int64]) -> NDArray[np.float64]:
    """How far each frame is through its run of one class, between 0 and 1."""
    firsts = np.flatnonzero(np.diff(classes, prepend=classes[0] - 1))
    lengths = np.diff(firsts, append=len(classes))
    return (np.arange(len(classes)) - firsts.repeat(lengths) + 0.5) / lengths.repeat(lengths)
