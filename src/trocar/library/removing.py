"""Removing a case, and erasing every trace of it."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from trocar.errors import LibraryError, UsageError
from trocar.files import erase
from trocar.store import Case, Source, Store, boxes, notes
from trocar.store.index import save_shards
from trocar.store.labels import is_labelled
from trocar.store.scratch import erase_abandoned, erase_orphaned
from trocar.store.spare_uploads import condemn, erase_removed

REMOVALS = "removals"  # a setting that counts them, so that a running server can notice one


class LabelledCaseError(UsageError):
    """Removing the case would erase a person's work."""


def remove(store: Store, case: str | Case, *, with_labels: bool = False) -> None:
    """Erase a case's frames, vectors and labels. Its recording goes only if it was uploaded.

    A case that a person has labelled goes only if `with_labels` is set.
    """
    found = store.cases[case]
    with store.case_lock(found.fingerprint), store.catalogue.writing():
        work = notes.find(store, case=found) or boxes.of_case(store, found)
        if not with_labels and (work or is_labelled(store, found)):
            raise LabelledCaseError(
                f"{found.name} has a person's labels or notes, which would go with it"
            )
        sources = store.cases.sources(found)
        store.cases.delete(found)
        store.catalogue.set_setting(REMOVALS, store.catalogue.setting(REMOVALS, 0) + 1)
        for path in (one.path for one in sources if store.cases.uploads.own(one.path)):
            condemn(path)
    _erase_traces(store, sources)


def _erase_traces(store: Store, sources: Sequence[Source]) -> None:
    """Of a case that has left the catalogue. A step that fails holds up no other."""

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
