"""Operations with fewer frames, for the cross-validation, which needs only one for each pace."""

from dataclasses import dataclass, replace

from trocar.encoder import FeatureRows, Features
from trocar.training import Operation
from trocar.training.targets import labels_with_frames


def thinned(operation: Operation, *, every: int) -> Operation:
    """One frame in `every`; or all of them, if that would leave one of its labels with none."""
    if every == 1:
        return operation
    fewer = replace(
        operation,
        times_s=operation.times_s[::every],
        frames=(),
        features=lambda encoder: _EveryNth(operation.features(encoder), every),
    )
    return fewer if labels_with_frames(fewer) == labels_with_frames(operation) else operation


@dataclass(frozen=True)
class _EveryNth:
    rows: FeatureRows
    every: int

    def __len__(self) -> int:
        return -(-len(self.rows) // self.every)

    def __getitem__(self, frames: slice, /) -> Features:
        kept = range(0, len(self.rows), self.every)[frames]
        return self.rows[kept.start : kept.stop - self.every + 1 : kept.step]
