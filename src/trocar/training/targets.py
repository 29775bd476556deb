"""Training targets and time scales, derived from the operations' labels."""

from collections.abc import Iterable, Sequence
from statistics import median

import numpy as np
from numpy.typing import NDArray

from trocar.errors import Message, UsageError
from trocar.training.judged import listed_labels, presence_at
from trocar.training.operation import Operation

TOOL_TRACK = "tools"
UNCALIBRATED = (
    "This recipe holds no operation out, so its confidences are not calibrated. An "
    "evaluation with the same recipe and settings gives an estimate."
)

_FEWEST_FRAMES = 8  # in a typical span, with fewer, a model cannot follow how it unfolds
_WANTED_FRAMES = 16
_RATES_HZ = (1, 2, 5, 10, 25)


def labels_with_frames(operation: Operation) -> list[str]:
    """An operation's phase labels, except those whose spans all fall between frames."""
    labels = operation.phases.labels
    classes = set(operation.phases.sample(operation.times_s, labels=labels).tolist())
    return [label for index, label in enumerate(labels) if index in classes]


def labelled_by_key(operations: Iterable[Operation]) -> list[Operation]:
    """The operations with a labelled frame, sorted so that the caller's order changes no model."""
    return sorted(filter(labels_with_frames, operations), key=lambda operation: operation.key)


def labels_to_learn(operations: Iterable[Operation]) -> list[str]:
    """The phase labels in order of appearance. Raises if there are fewer than two."""
    labels = list(dict.fromkeys(label for op in operations for label in labels_with_frames(op)))
    if len(labels) < 2:
        found = f"only {labels[0]!r}" if labels else "none"
        raise UsageError(
            f"training needs frames of two phases or more, and the labels give {found}",
            code="needs_labels",
        )
    return labels


def tool_names(operations: Iterable[Operation]) -> list[str]:
    """The tools of whole tracks. One that was only painted here and there has no negatives."""
    return sorted(
        {name for op in operations for name in listed_labels(op.judgement(TOOL_TRACK)[1])}
    )


def tool_presence(operation: Operation, tools: Sequence[str]) -> NDArray[np.float32]:
    """Shaped (frame, tool): 1 or 0, and NaN where a tool has not been judged."""
    judgement = operation.judgement(TOOL_TRACK)
    return presence_at(operation.times_s, *judgement, labels=tools, listed=tools)


def judged_tools(operations: Sequence[Operation]) -> list[NDArray[np.float32]]:
    """Each operation's `tool_presence`, with the tools that were ticked here and there too.

    Only tools that were judged both present and absent are kept, since the others teach nothing.
    """
    judgements = [operation.judgement(TOOL_TRACK) for operation in operations]
    labels = sorted({label for present, _ in judgements for label in present.labels})
    listed = tool_names(operations)
    presences = [
        presence_at(operation.times_s, *judgement, labels=labels, listed=listed)
        for operation, judgement in zip(operations, judgements, strict=True)
    ]
    together = np.concatenate(presences)
    has_both = (together == 0).any(0) & (together == 1).any(0)
    return [presence[:, has_both] for presence in presences]


def progress_in_span(classes: NDArray[np.int64]) -> NDArray[np.float64]:
    """How far each frame is through its run of one class, between 0 and 1."""
    firsts = np.flatnonzero(np.diff(classes, prepend=classes[0] - 1))
    lengths = np.diff(firsts, append=len(classes))
    return (np.arange(len(classes)) - firsts.repeat(lengths) + 0.5) / lengths.repeat(lengths)


def typical_span_s(operations: Sequence[Operation]) -> float:
    return median(span.duration_s for operation in operations for span in operation.phases)


def frame_gap_s(operations: Sequence[Operation], rate_hz: float) -> float:
    """The usual time between frames: the library's period, or more where the video is slower."""
    gaps_s = np.concatenate([np.diff(operation.times_s) for operation in operations])
    periods = round(float(np.median(gaps_s)) * rate_hz) if len(gaps_s) else 1
    return max(periods, 1) / rate_hz


def rate_notes(labelled: Sequence[Operation], rate_hz: float) -> list[str]:
    """A note for the user if the library keeps too few frames for its labelled spans."""
    span_s = typical_span_s(labelled)
    better_hz = next((hz for hz in _RATES_HZ if hz * span_s >= _WANTED_FRAMES), _RATES_HZ[-1])
    video_is_slower = frame_gap_s(labelled, rate_hz) > 1 / rate_hz
    if span_s * rate_hz >= _FEWEST_FRAMES or better_hz <= rate_hz or video_is_slower:
        return []
    return [
        Message(
            f"A typical labelled span lasts {span_s:.3g} s, which is too short for the library's "
            f"rate of {rate_hz:g} Hz. Resample it to {better_hz} Hz, which keeps the labels, and "
            "train again.",
            code="rate_too_low",
            rate_hz=better_hz,
        )
    ]
