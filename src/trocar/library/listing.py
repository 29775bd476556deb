"""Listing cases, and erasing one."""

from contextlib import suppress
from pathlib import Path

from trocar.errors import LibraryError, UsageError
from trocar.files import erase
from trocar.library.base import LibraryBase
from trocar.store import Case, notes
from trocar.store.index import save_shelves
from trocar.store.labels import is_labelled


class LabelledCaseError(UsageError):
    """Removing the case would erase a person's work."""


class Listing(LibraryBase):
    def cases(self) -> list[Case]:
        """The cases, by name."""
        return list(self.store.cases) if self.exists else []

    def case(self, name: str) -> Case:
        return self.store.cases[name]

    def recordings(self, case: str) -> list[Path]:
        """Where a case's files were last seen."""
        return [source.path for source in self.store.cases.sources(self.store.cases[case])]

    def remove(self, case: str, *, with_labels: bool = False) -> None:
        """Erase a case's frames, vectors and labels. Its recording is not touched.

        A case that a person has labelled goes only if `with_labels` is set.
        """
        store = self.store
        found = store.cases[case]
        with store.case_lock(found.fingerprint):
            with store.catalogue.writing():
                if not with_labels and (is_labelled(store, found) or notes.find(store, case=found)):
                    raise LabelledCaseError(
                        f"{found.name} has a person's labels or notes, which would go with it"
                    )
                store.cases.delete(found)
            store.erase_files(found.fingerprint)
        store.erase_leftovers()
        save_shelves(store)
        store.catalogue.compact()
        # A killed training may have left its notes on the case. A running one erases its own.
        with suppress(LibraryError), store.models_lock():
            erase(store.training_folder)
