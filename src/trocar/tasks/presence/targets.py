"""What there is to learn: by procedure, the labels that were judged both present and absent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from trocar.tasks.presence.metadata import Head, Part
from trocar.training import Operation
from trocar.training.arrays import Floats
from trocar.training.judged import TAG_TRACK, is_presence_track, listed_labels, presence_at

MOST_HEADS = 100  # of a procedure; a track of free text can have thousands of labels


@dataclass(frozen=True)
class Lesson:
    part: Part
    targets: Mapping[Operation, Floats]  # (frame, head): 1, 0, or NaN where not judged


def is_learnt(track: str) -> bool:
    """Tags are left to `tags.py`, which learns from far fewer marks and is applied at once."""
    return is_presence_track(track) and track != TAG_TRACK


def lessons(operations: Sequence[Operation]) -> list[Lesson]:
    by_procedure: dict[str, list[Operation]] = {}
    for operation in sorted(operations, key=lambda one: (one.procedure, one.key)):
        by_procedure.setdefault(operation.procedure, []).append(operation)
    return [lesson for name, own in by_procedure.items() if (lesson := _lesson(name, own))]


def _lesson(procedure: str, operations: Sequence[Operation]) -> Lesson | None:
    judging = [op for op in operations if any(map(is_learnt, (*op.tracks, *op.judged)))]
    if not (heads := _heads(judging)):
        return None
    targets = {op: np.hstack([_column(op, head) for head in heads]) for op in judging}
    has_both = np.logical_and(
        *(np.any([(own == value).any(0) for own in targets.values()], axis=0) for value in (0, 1))
    )
    if not has_both.any():
        return None
    phases = sorted({label for operation in operations for label in operation.phases.labels})
    return Lesson(
        Part(procedure, phases, [head for head, kept in zip(heads, has_both, strict=True) if kept]),
        {
            op: own[:, has_both]
            for op, own in targets.items()
            if np.isfinite(own[:, has_both]).any()
        },
    )


def _heads(operations: Sequence[Operation]) -> list[Head]:
    """The labels that are present somewhere; of too many, those with the most spans."""
    counts: dict[tuple[str, str], int] = {}
    listed: set[tuple[str, str]] = set()
    for operation in operations:
        for track in filter(is_learnt, operation.tracks):
            present, judged = operation.judgement(track)
            listed.update((track, label) for label in listed_labels(judged))
            for span in present:
                counts[track, span.label] = counts.get((track, span.label), 0) + 1
    commonest = sorted(counts, key=lambda key: (-counts[key], key))[:MOST_HEADS]
    return [Head(*key, is_listed=key in listed) for key in sorted(commonest)]


def _column(operation: Operation, head: Head) -> Floats:
    listed = [head.label] * head.is_listed
    judgement = operation.judgement(head.track)
    return presence_at(operation.times_s, *judgement, labels=[head.label], listed=listed)
