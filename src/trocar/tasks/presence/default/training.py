"""Training the default presence model: ridge regression, for each procedure on its own."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

import numpy as np
import safetensors.numpy

from trocar.encoder import Encoder
from trocar.errors import UsageError
from trocar.tasks.presence.default.inference import HEADS_FILE, Settings, pooled
from trocar.tasks.presence.default.validation import FOLDS, Calibration, Trial, held_out_scores
from trocar.tasks.presence.targets import Lesson, lessons
from trocar.training import Arrays, Metadata, Model, Operation, Run, TunedEncoders
from trocar.training.arrays import Floats
from trocar.training.limits import ENOUGH_FRAMES
from trocar.training.targets import frame_gap_s

_MOST_ROWS = 40_000
_STAGE = "Learning tools and events"


@dataclass(frozen=True, kw_only=True)
class PresenceMetadata(Metadata):
    settings: Settings
    parts: Sequence[Mapping[str, Any]]  # as `parts_of` reads them


def train(
    operations: Sequence[Operation], settings: Settings, encoders: TunedEncoders, run: Run
) -> Model:
    if not (found := lessons(operations)):
        raise UsageError(
            "there is no tool or event to learn: none is labelled as present in one frame and "
            "absent in another"
        )
    arrays: Arrays = {}
    scores: list[tuple[float, float]] = []
    notes: list[str] = []
    for number, lesson in enumerate(found):
        heads, gap_s = lesson.part.heads, frame_gap_s(list(lesson.targets), run.rate_hz)
        final = _Regression(lesson, list(lesson.targets), encoders.final.encoder, settings, run)
        trials = list(_trials(lesson, operations, final, encoders, settings, run))
        chosen = Calibration.fit(trials, heads=len(heads), gap_s=gap_s)
        weights = final.weights(without=()) * chosen.slopes
        weights[-1] += chosen.biases
        arrays[f"weights {number}"] = np.ascontiguousarray(weights, np.float32)
        arrays[f"reach_s {number}"] = np.array([chosen.reach_s])
        own = held_out_scores(trials, gap_s=gap_s)
        scores += own.values()
        notes += _notes(lesson, own, is_one_of_several=len(found) > 1)
    means = (round(fmean(column), 1) for column in zip(*scores, strict=True))
    metadata = PresenceMetadata(
        labels=sorted({head.label for lesson in found for head in lesson.part.heads}),
        estimate=dict(zip(("mAP", "F1"), means, strict=True)) if scores else None,
        notes=notes,
        settings=settings,
        parts=[asdict(lesson.part) for lesson in found],
    )
    files = {HEADS_FILE: safetensors.numpy.save(arrays)}
    return Model.of("presence", "default", encoders.final.encoder, run.rate_hz, metadata, files)


class _Regression:
    """A sample of some operations' judged frames on one encoder, to fit heads on."""

    def __init__(
        self,
        lesson: Lesson,
        operations: Sequence[Operation],
        encoder: Encoder,
        settings: Settings,
        run: Run,
    ) -> None:
        self.operations, self._ridge = operations, settings.ridge
        rows, targets, most = [], [], max(_MOST_ROWS // len(operations), 1)
        for op, features in zip(operations, run.encoded(_STAGE, operations, encoder), strict=True):
            judged = np.flatnonzero(np.isfinite(lesson.targets[op]).any(axis=1))
            judged = judged[:: -(-len(judged) // most)]
            rows.append(pooled(features)[judged])
            targets.append(lesson.targets[op][judged])
        self._owners = np.arange(len(rows)).repeat(list(map(len, rows)))
        self._rows, self._targets = np.concatenate(rows), np.concatenate(targets)

    def weights(self, *, without: Sequence[Operation]) -> Floats:
        """(channel, head), with the biases as a last row. NaN for a head with nothing to learn."""
        used = np.array([op not in without for op in self.operations])[self._owners]
        judged = np.isfinite(self._targets) & used[:, None]
        weights = np.zeros((self._rows.shape[1] + 1, judged.shape[1]), np.float32)
        alike: dict[bytes, list[int]] = {}  # heads that were judged on the same frames
        for head, frames in enumerate(judged.T):
            if len(np.unique(self._targets[frames, head])) == 2:
                alike.setdefault(frames.tobytes(), []).append(head)
            elif without:
                weights[:, head] = np.nan
        for heads in alike.values():
            frames = judged[:, heads[0]]
            rows, targets = self._rows[frames], self._targets[frames][:, heads]
            rows -= (mean := rows.mean(axis=0))
            gram = (rows.T @ rows).astype(np.float64)
            gram += (self._ridge * gram.trace() / len(gram) + 1e-9) * np.eye(len(gram))
            solved = np.linalg.solve(gram, rows.T @ (targets - targets.mean(axis=0)))
            weights[:, heads] = np.vstack([solved, targets.mean(axis=0) - mean @ solved])
        return weights


def _trials(
    lesson: Lesson,
    operations: Sequence[Operation],
    final: _Regression,
    encoders: TunedEncoders,
    settings: Settings,
    run: Run,
) -> Iterator[Trial]:
    """Each operation that some encoder was tuned without, tried once, until there are enough."""
    waiting, frames = list(lesson.targets), 0
    same_procedure = [op for op in operations if op.procedure == lesson.part.procedure]
    sets = [(encoders.final, waiting)]
    sets += [
        one for one in encoders.validation_sets(same_procedure) if one[0] is not encoders.final
    ]
    for tuned, sample in sets:
        sample = [op for op in sample if op in lesson.targets]
        tried = [op for op in sample if op in waiting and op.key not in tuned.seen]
        if not tried or len(sample) < 2:
            continue
        waiting = [op for op in waiting if op not in tried]
        regression = final
        if tuned is not encoders.final:
            regression = _Regression(lesson, sample, tuned.encoder, settings, run)
        for fold in (tried[first::FOLDS] for first in range(min(FOLDS, len(tried)))):
            weights = regression.weights(without=fold)
            for op in fold:
                if frames >= ENOUGH_FRAMES:
                    return
                frames += len(op.times_s)
                scores = pooled(op.features(tuned.encoder)) @ weights[:-1] + weights[-1]
                yield Trial(op.times_s, scores, lesson.targets[op])


def _notes(
    lesson: Lesson, scores: Mapping[int, tuple[float, float]], *, is_one_of_several: bool
) -> Iterator[str]:
    labels = [head.label for head in lesson.part.heads]
    where = f" in {lesson.part.procedure or 'unrecognised cases'}" * is_one_of_several
    if scores:
        each = ", ".join(f"{labels[head]} {ap:.0f}" for head, (ap, _) in scores.items())
        yield f"How well each is told from its absence{where}, out of 100: {each}."
    if untried := [label for head, label in enumerate(labels) if head not in scores]:
        yield f"No score yet{where} for {', '.join(untried)}: that takes another labelled case."
