"""A library's cases as training and evaluation see them."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from trocar.encoder import Encoder, FeatureRows
from trocar.errors import LibraryError
from trocar.learning import Operation, Workshop
from trocar.library.deriving import encode_frames, explaining_full_disk
from trocar.library.modelling.switching import tidy
from trocar.progress import Progress
from trocar.store import Case, Store
from trocar.store.fields import of_all
from trocar.store.labels import truth


def operations(store: Store, cases: Iterable[Case]) -> list[Operation]:
    """The demo's drawn cases are left out as soon as a real one has phase labels."""
    fields = of_all(store)
    found = [
        Operation(
            name=case.name,
            key=case.fingerprint,
            duration_s=case.duration_s,
            times_s=(frames := store.files(case).frames).times_s,
            frames=frames,
            features=partial(_features, store, case),
            tracks=truth(store, case),
            fields=fields.get(case.id, {}),
        )
        for case in cases
    ]
    real = [operation for operation in found if operation.fields.get("footage") != "drawn"]
    return real if any(operation.phases for operation in real) else found


@contextmanager
def trial_workshop(store: Store, *, seed: int, progress: Progress) -> Iterator[Workshop]:
    """A workshop for evaluation, which leaves the library's models as they are."""
    with store.models_lock(), explaining_full_disk(store.folder):
        store.training_folder.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=store.training_folder) as folder:
            try:
                stock = store.models.stock_encoder
                yield Workshop(Path(folder), stock, store.rate_hz, seed=seed, progress=progress)
            finally:
                tidy(store, also_keep=[])


def _features(store: Store, case: Case, encoder: Encoder) -> FeatureRows:
    files = store.files(case)
    with store.case_lock(case.fingerprint):
        if not store.cases.with_id(case.id):
            raise LibraryError(f"{case.name} was removed meanwhile; run the command again")
        encode_frames(files, encoder)
        return files.features(encoder)
