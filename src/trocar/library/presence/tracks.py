"""A case's tools, events and tags: a person's word where there is one, else a model's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from trocar.labels.names import name_key
from trocar.store import Case, Store, labels
from trocar.store.per_case import PerCase
from trocar.store.revisions import Revision
from trocar.timeline import Timeline
from trocar.training.judged import EVERY


@dataclass(frozen=True)
class CasePresence:
    """The tracks of one case whose labels may overlap."""

    saved: Sequence[Revision] = ()  # the reference of each track
    predicted: Mapping[str, Timeline] = field(default_factory=dict)

    @cached_property
    def tracks(self) -> dict[str, Timeline]:
        """By track, the saved spans, with predictions where nobody has judged."""
        return {one.track: one.timeline for one in self.saved}

    @cached_property
    def labels(self) -> dict[str, tuple[str, ...]]:
        """By track, the labels that a person or a model has judged here, present or not."""
        return {one.track: one.labels for one in self.saved}

    def is_judged(self, track: str, label: str) -> bool:
        """Whether a person or a model has looked for a label here, so that no span means none."""
        is_whole = any(one.track == track and EVERY in one.judged.labels for one in self.saved)
        return is_whole or name_key(label) in map(name_key, self.labels.get(track, ()))


def presence_of(store: Store, case: Case) -> CasePresence:
    return CasePresence(labels.presence_sets(store, case).get(case.id, ()))


def presence_of_all(store: Store) -> Mapping[int, CasePresence]:
    """By case id. It and each value stay the same object until they differ."""
    return _per_case.get(store)


def _read_all(store: Store) -> dict[int, CasePresence]:
    saved = labels.presence_sets(store)
    return {case.id: CasePresence(saved.get(case.id, ())) for case in store.cases}


_per_case = PerCase(of_case=presence_of, of_all=_read_all)
