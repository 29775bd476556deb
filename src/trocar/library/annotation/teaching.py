"""Notes on moments, and collections of moments."""

from collections.abc import Iterable, Sequence

from trocar.clock import parse_time
from trocar.library.base import LibraryBase
from trocar.library.search.searching import Hit, Moment
from trocar.store import collections, notes
from trocar.store.collections import Collection
from trocar.store.notes import Note


class Teaching(LibraryBase):
    """Both hold free text, so read-only viewers see only those that are marked as shared."""

    def notes(self, words: str = "", *, case: str | None = None) -> list[Note]:
        """The notes that hold all the words, whatever their letter case and accents."""
        if not self.exists:
            return []
        found = None if case is None else self.store.cases[case]
        return notes.find(self.store, case=found, words=words)

    def add_note(self, case: str, *, time: str | float, text: str, shared: bool = False) -> Note:
        found = self.store.cases[case]
        return notes.insert(self.store, found, time_s=parse_time(time), text=text, shared=shared)

    def share_note(self, note_id: int, *, shared: bool = True) -> None:
        notes.set_shared(self.store, notes.with_id(self.store, note_id), shared)

    def remove_note(self, note_id: int) -> None:
        notes.delete(self.store, notes.with_id(self.store, note_id))

    def collections(self) -> list[Collection]:
        return collections.every(self.store) if self.exists else []

    def collection(self, collection: str | int) -> Collection:
        """The collection with this name or id."""
        return collections.get(self.store, collection)

    def collect(self, collection: str, *, moments: Iterable[Moment]) -> Collection:
        """Add hits, or (case, start, end) triples, to a collection, making it if it is new."""
        triples = [(m.case, m.start_s, m.end_s) if isinstance(m, Hit) else m for m in moments]
        found = [(self.store.cases[case], parse_time(a), parse_time(b)) for case, a, b in triples]
        return collections.extend(self.store, collection, found)

    def change_collection(
        self,
        collection: str | int,
        *,
        name: str | None = None,
        shared: bool | None = None,
        order: Sequence[int] | None = None,
        without: Iterable[int] = (),
    ) -> Collection:
        """Rename or share a collection. `order` and `without` hold ids of its moments."""
        store = self.store
        with store.catalogue.writing():
            found = collections.get(store, collection)
            if name is not None:
                collections.rename(store, found, name)
            if shared is not None:
                collections.set_shared(store, found, shared)
            if order is not None:
                collections.reorder(store, found, order)
            for moment_id in without:
                collections.drop_moment(store, found, moment_id)
            return collections.get(store, found.id)

    def remove_collection(self, collection: str | int) -> None:
        collections.delete(self.store, collections.get(self.store, collection))
