"""Removing a case, and erasing every trace of it."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from trocar.errors import LibraryError, UsageError
from trocar.files import erase
from trocar.library.arguments import named_cases
from trocar.store import Case, Source, Store, boxes, former_names, notes
from trocar.store.index import save_shards
from trocar.store.job_records import JobRecords
from trocar.store.labels import is_labelled
from trocar.store.scratch import erase_abandoned, erase_orphaned
from trocar.store.spare_uploads import condemn, erase_removed

REMOVALS = "removals"  # a setting that counts them, so that a running server can notice one


class LabelledCaseError(UsageError):
    """Removing the case would erase a person's work."""


def remove(
    store: Store, case: str | Case | Iterable[str | Case], *, with_labels: bool = False
) -> None:
    """Erase the frames, vectors and labels of a case, or of each in a list.

    A recording goes only if it was uploaded. If a person has labelled any of the cases, none goes
    unless `with_labels` is set.
    """
    cases = named_cases(store, case)
    for one in () if with_labels else cases:
        _refuse_if_worked_on(store, one)
    sources: list[Source] = []
    removed = 0
    try:
        for one in cases:
            sources += _strike(store, one, with_labels=with_labels)
            removed += 1
    finally:
        if removed:
            _erase_traces(store, sources)


def holds_work(store: Store, case: Case) -> bool:
    """Whether a person's labels, notes or boxes would go with the case."""
    work = notes.find(store, case=case) or boxes.of_case(store, case)
    return bool(work) or is_labelled(store, case)


def _refuse_if_worked_on(store: Store, case: Case) -> None:
    if holds_work(store, case):
        raise LabelledCaseError(
            f"{case.name} has a person's labels or notes, which would go with it"
        )


def _strike(store: Store, case: Case, *, with_labels: bool) -> Sequence[Source]:
    """Take a case out of the catalogue, and give its sources."""
    with store.case_lock(case.fingerprint), store.catalogue.writing():
        if not with_labels:
            _refuse_if_worked_on(store, case)
        sources = store.cases.sources(case)
        JobRecords(store.folder).forget(
            names=[case.name, *former_names.of_case(store, case)],
            recordings=[one.path for one in sources],
        )
        store.cases.delete(case)
        store.catalogue.set_setting(REMOVALS, store.catalogue.setting(REMOVALS, 0) + 1)
        for path in (one.path for one in sources if store.cases.uploads.own(one.path)):
            condemn(path)
    return sources


def _erase_traces(store: Store, sources: Sequence[Source]) -> None:
    """Of cases that have left the catalogue. A step that fails holds up no other."""

    def recordings() -> None:
        for path in (one.path for one in sources if not store.cases.seen_at(one.path)):
            store.cases.uploads.erase(path)

    def shards() -> None:
        try:
            save_shards(store)
        except LibraryError:  # the model is damaged; searches can do without shards
            erase(store.index_folder)

    def training_notes() -> None:
        # A killed training may have left some on the case. A running one erases its own.
        with suppress(LibraryError), store.models_lock():
            erase(store.training_folder)

    copies = {key for one in sources for key in (one.fingerprint, one.rewritten) if key}
    steps: list[Callable[[], object]] = [
        recordings,
        store.erase_leftovers,
        lambda: erase_orphaned(store.folder, store.cases.fingerprints()),
        lambda: erase_abandoned(store.folder),
        lambda: erase_removed(store, copies_of=copies),
        shards,
        training_notes,
        store.catalogue.compact,
    ]
    failures = []
    for step in steps:
        try:
            step()
        except (LibraryError, OSError) as error:
            failures.append(error)
    if failures:
        raise LibraryError(
            f"the case is removed, but not all its files could be erased ({failures[0]})",
            code="files_left",
        ) from failures[0]
