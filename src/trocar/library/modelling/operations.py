"""A library's cases as training and evaluation see them."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import NamedTuple

from trocar.encoder import Encoder, FeatureRows
from trocar.errors import LibraryError
from trocar.library.deriving import encode_frames
from trocar.library.timelines import CaseTimeline, timelines
from trocar.store import Case, Store
from trocar.store.fields import of_all
from trocar.store.labels import presence_sets, truth
from trocar.store.procedures import Procedures
from trocar.training import Operation


class Lessons(NamedTuple):
    used: int
    drawn_left_out: int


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
    real = [operation for operation in found if not _is_drawn(operation.fields)]
    return real if any(operation.phases for operation in real) else found


def lessons(store: Store, *, procedure: str | None = None) -> Lessons:
    """How many cases a training would learn phases from: of one procedure, or of all."""
    cases = timelines(store).cases if store.exists else ()
    labelled = [one for one in cases if any(span.source == "person" for span in one.labelled)]
    used = [one for one in labelled if not _is_drawn(one.fields)] or labelled

    def count(some: list[CaseTimeline]) -> int:
        return sum(procedure in (None, one.procedure and one.procedure.name) for one in some)

    return Lessons(count(used), count(labelled) - count(used))


def _is_drawn(fields: Mapping[str, str]) -> bool:
    return fields.get("footage") == "drawn"


def _procedures(store: Store) -> Callable[[Case], str]:
    """Until a first model can recognise cases, those with no procedure go with the only one."""
    try:
        procedures = store.models.active().procedures
    except LibraryError:  # a damaged model for search can be trained anew
        procedures = Procedures.read(store.catalogue, [])
    known = procedures.all
    usual = known[0].name if len(known) == 1 and known[0].model_id is None else ""
    return lambda case: own.name if (own := procedures.of(case.id)) else usual


def _features(store: Store, case: Case, encoder: Encoder, *, every: int = 1) -> FeatureRows:
    files = store.files(case)
    with store.case_lock(case.fingerprint):
        if not store.cases.with_id(case.id):
            raise LibraryError(f"{case.name} was removed meanwhile; start again")
        encode_frames(files, encoder, every=every)
        return files.features(encoder, every=every)
