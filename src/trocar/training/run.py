"""Where a training run keeps its work, so that it survives a kill and is never done twice."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from trocar.encoder import Encoder, FeatureRows
from trocar.files import erase
from trocar.progress import Progress, silent
from trocar.training.operation import Operation

if TYPE_CHECKING:
    from trocar.encoder.network import Network

_FINISHED = ".encoder"


@dataclass(frozen=True)
class Tuned:
    """An encoder, with the keys of the operations whose labels it has seen."""

    encoder: Encoder
    seen: frozenset[str] = frozenset()


@dataclass
class Workshop:
    folder: Path
    stock: Encoder  # the library's own, before any tuning
    rate_hz: float
    seed: int = 0
    progress: Progress = silent
    quick: bool = False  # a refit: take the encoders in `tuned` as they are
    tuned: dict[str, Tuned] = field(default_factory=dict)  # by role, such as "final"
    following: bool = False  # the other task has just tuned the final encoder: take that one

    def checkpoint(self, method: object, operations: Sequence[Operation]) -> Path:
        """A path that is the same only for the same method (any JSON), seed, frames and labels."""
        lessons = [
            (operation.key, sorted((name, repr(spans)) for name, spans in operation.tracks.items()))
            for operation in operations
        ]
        footing = [self.stock.id, self.rate_hz, self.seed]
        work = json.dumps([method, footing, sorted(lessons)], sort_keys=True)
        self.folder.mkdir(parents=True, exist_ok=True)
        return self.folder / hashlib.sha256(work.encode()).hexdigest()[:16]

    def encoder(
        self,
        role: str,
        *,
        method: object,
        operations: Sequence[Operation],
        tune: "Callable[[Path], Network]",
    ) -> Tuned:
        """The encoder that `tune` makes from these operations, made only if it is not there yet.

        `tune` gets a path at which to save its state, and finds there what a killed run left.
        """
        if self.quick:
            return self.tuned.get(role, Tuned(self.stock))
        state = self.checkpoint(method, operations)
        finished = state.with_suffix(_FINISHED)
        if not finished.is_dir():
            from trocar.encoder.export import save_encoder

            save_encoder(tune(state), finished)
            erase(state)
        seen = frozenset(operation.key for operation in operations)
        self.tuned[role] = Tuned(Encoder(finished), seen)
        return self.tuned[role]

    def encoded(
        self, stage: str, operations: Sequence[Operation], encoder: Encoder
    ) -> list[FeatureRows]:
        """Each operation's features, showing progress through those that have yet to be made."""
        features, done_s = [], 0.0
        total_s = sum(operation.duration_s for operation in operations)
        for operation in operations:
            self.progress(stage, done_s, total_s)
            features.append(operation.features(encoder))
            done_s += operation.duration_s
        return features

    def clear(self) -> None:
        """Erase all but the encoders in `tuned`: the other task may ask for the very same ones."""
        wanted = {tuned.encoder.id for tuned in self.tuned.values()}
        for path in self.folder.glob("*"):
            if path.suffix != _FINISHED or Encoder(path).id not in wanted:
                erase(path)
