"""One training run: its fixed inputs, and the checkpoints that let it resume after a kill."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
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
class Run:
    """The context of a training run, which every step reads and none changes."""

    folder: Path  # for checkpoints
    stock: Encoder  # the library's encoder, before any tuning
    rate_hz: float
    seed: int = 0
    progress: Progress = silent

    def checkpoint(self, method: object, operations: Sequence[Operation]) -> Path:
        """A checkpoint's path: a hash of the method (any JSON), the seed, frames and labels."""
        labels = sorted(
            (op.key, sorted(map(repr, [*op.tracks.items(), *op.judged.items()])))
            for op in operations
        )
        work = json.dumps(
            [method, [self.stock.id, self.rate_hz, self.seed], labels], sort_keys=True
        )
        self.folder.mkdir(parents=True, exist_ok=True)
        return self.folder / hashlib.sha256(work.encode()).hexdigest()[:16]

    def cached_encoder(self, checkpoint: Path, train: "Callable[[], Network]") -> Encoder:
        """The encoder saved beside a checkpoint. `train` is called only if there is none yet."""
        from trocar.encoder.export import save_encoder

        if not (finished := checkpoint.with_suffix(_FINISHED)).is_dir():
            save_encoder(train(), finished)
            erase(checkpoint)
        return Encoder(finished)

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

    def clear(self, *, keep: Iterable[Encoder]) -> None:
        """Erase the checkpoints, except encoders that training another task may ask for again."""
        wanted = {encoder.id for encoder in keep}
        for path in self.folder.glob("*"):
            if path.suffix != _FINISHED or Encoder(path).id not in wanted:
                erase(path)
