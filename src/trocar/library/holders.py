"""What else holds a case: the collections with moments of it, and the models trained with it."""

from collections.abc import Iterable
from dataclasses import dataclass

from trocar.errors import Message
from trocar.labels.words import natural_key
from trocar.library.arguments import named_cases
from trocar.store import Case, Store, collections, training_sets
from trocar.store.models import ModelEntry


@dataclass(frozen=True, slots=True)
class Holders:
    collections: list[str]
    models: list[ModelEntry]
    """Those that were trained with any of the cases."""
    unrecorded_models: list[ModelEntry]
    """Those that may have been: they were trained before Trocar noted with which cases."""

    @property
    def notes(self) -> list[str]:
        """The same in sentences."""
        notes = []
        if self.collections:
            notes.append(f"Collections that lose moments: {', '.join(self.collections)}.")
        for models, did in ((self.models, "learnt"), (self.unrecorded_models, "may have learnt")):
            if models:
                listed = ", ".join(f"{m.number} ({m.task}{', in use' * m.active})" for m in models)
                notes.append(f"Models that {did} from this footage: {listed}.")
        if self.models or self.unrecorded_models:
            stay = "They hold no picture, and stay until you train anew in full and remove them."
            notes.append(Message(stay, code="models_stay"))
        return notes


def holders(store: Store, case: str | Case | Iterable[str | Case]) -> Holders:
    """The collections and models that hold a case, or any in a list."""
    cases, collected = named_cases(store, case), collections.names_by_case(store)
    learnt = set[str]().union(*(training_sets.models_with(store, one) for one in cases))
    recorded, entries = training_sets.every(store), store.models.entries()
    return Holders(
        sorted({name for one in cases for name in collected.get(one.id, ())}, key=natural_key),
        [entry for entry in entries if entry.id in learnt],
        [entry for entry in entries if entry.origin == "trained" and entry.id not in recorded],
    )
