"""Making a library, and adding recordings to it."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from trocar.encoder import DEFAULT_ENCODER, stock_encoder
from trocar.errors import InputError, UsageError
from trocar.library.base import LibraryBase, PathLike
from trocar.library.batch import Batch, Outcome
from trocar.library.deriving import explaining_full_disk
from trocar.library.workers import open_workers
from trocar.progress import Progress, silent
from trocar.retrieval import stock_model
from trocar.store import Store

SLOWEST_RATE_HZ, FASTEST_RATE_HZ = 0.05, 60.0


def checked_rate(rate_hz: float) -> float:
    if not SLOWEST_RATE_HZ <= rate_hz <= FASTEST_RATE_HZ:
        raise UsageError(
            f"the rate must be from {SLOWEST_RATE_HZ:g} to {FASTEST_RATE_HZ:g} frames a second, "
            f"not {rate_hz:g}"
        )
    return float(rate_hz)


class Adding(LibraryBase):
    def init(
        self,
        *,
        rate_hz: float | None = None,
        encoder: str | None = None,
        weights: PathLike | None = None,
    ) -> None:
        """Make the library, which keeps `rate_hz` frames a second (1 unless told).

        `encoder` is a timm model's name, and `weights` a safetensors file of it, for a computer
        with no internet. A library that exists is left as it is, if it has the settings given.
        """
        wanted_hz = checked_rate(1.0 if rate_hz is None else rate_hz)
        if self.exists and encoder is None and weights is None:
            wanted = self.store.models.stock_encoder
        else:
            with explaining_full_disk("the encoder cache"):
                file = None if weights is None else Path(weights)
                wanted = stock_encoder(encoder or DEFAULT_ENCODER, weights=file)
        if not self.exists:
            with explaining_full_disk(self.path):
                Store.create(self.path, search_model=stock_model(wanted, wanted_hz))
        if rate_hz is not None and self.store.rate_hz != wanted_hz:
            raise UsageError(
                f"{self.path} is a library at {self.store.rate_hz:g} Hz; "
                f"`trocar resample --rate {wanted_hz:g}` changes that"
            )
        if (encoder or weights) and (stock := self.store.models.stock_encoder).id != wanted.id:
            raise UsageError(
                f"{self.path} was made with other weights ({stock.architecture}); "
                "another encoder needs another library"
            )

    def add(
        self,
        *paths: PathLike | Iterable[PathLike],
        cluster: str | None = None,
        progress: Progress = silent,
        on_outcome: Callable[[Outcome], None] | None = None,
    ) -> list[Outcome]:
        """Index files and folders, making the library if there is none.

        A recording that cannot be read is a `failed` outcome, and the rest go on. `cluster` is the
        address of a Dask scheduler whose workers see the recordings and the library.
        """
        from trocar.video import find_recordings

        named = [
            Path(os.path.abspath(path))  # noqa: PTH100 - unlike resolve(), it keeps a link's name
            for group in paths
            for path in ([group] if isinstance(group, str | os.PathLike) else group)
        ]
        recordings = list(dict.fromkeys(find_recordings(named)))
        if not recordings:
            raise InputError(f"found no recordings in {', '.join(map(str, named))}")
        self.init()
        outcomes = []
        self.store.erase_leftovers()
        try:
            with explaining_full_disk(self.path), open_workers(self.store, cluster) as workers:
                for outcome in Batch(self.store, recordings, workers=workers, progress=progress):
                    outcomes.append(outcome)
                    if on_outcome:
                        on_outcome(outcome)
        finally:
            self.store.erase_leftovers()
        return outcomes
