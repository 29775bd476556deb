"""A library's cases as training and evaluation see them."""

from collections.abc import Callable, Iterable
from functools import partial

from trocar.encoder import Encoder, FeatureRows
from trocar.errors import LibraryError
from trocar.library.deriving import encode_frames
from trocar.store import Case, Store
from trocar.store.fields import of_all
from trocar.store.labels import presence_sets, truth
from trocar.store.procedures import Procedures
from trocar.training import Operation


def operations(store: Store, cases: Iterable[Case]) -> list[Operation]:
    """The demo's drawn cases are left out as soon as a real one has phase labels."""
    fields, sets = of_all(store), presence_sets(store)
    procedure_of = _procedures(store)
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
            judged={one.track: one.judged for one in sets.get(case.id, ())},
            procedure=procedure_of(case),
        )
        for case in cases
    ]
    real = [operation for operation in found if operation.fields.get("footage") != "drawn"]
    return real if any(operation.phases for operation in real) else found


def _procedures(store: Store) -> Callable[[Case], str]:
    """Until a first model can recognise cases, those with no procedure go with the only one."""
    try:
        procedures = store.models.active().procedures
    except LibraryError:  # a damaged model for search can be trained anew
        procedures = Procedures.read(store.catalogue, [])
    known = procedures.all
    usual = known[0].name if len(known) == 1 and known[0].model_id is None else ""
    return lambda case: own.name if (own := procedures.of(case.id)) else usual


def _features(store: Store, case: Case, encoder: Encoder) -> FeatureRows:
    files = store.files(case)
    with store.case_lock(case.fingerprint):
        if not store.cases.with_id(case.id):
            raise LibraryError(f"{case.name} was removed meanwhile; run the command again")
        encode_frames(files, encoder)
        return files.features(encoder)
