"""A case's tools, events and tags: a person's word where there is one, else a model's."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from trocar.errors import LibraryError
from trocar.labels.names import name_key
from trocar.labels.words import natural_key
from trocar.library.presence.predicting import Prediction, Predictor, predictors
from trocar.library.presence.reach import reaches
from trocar.library.privacy.hiding import Privacy, privacy_by_case_id, privacy_of
from trocar.privacy.stretches import without
from trocar.store import Case, Store, labels
from trocar.store.per_case import PerCase
from trocar.store.revisions import Revision
from trocar.timeline import Timeline
from trocar.training.judged import EVERY, judged_for, of_label

# What a correction leaves of a prediction is dropped if it is shorter: nobody could point at it.
_SHORTEST_S = 0.05


@dataclass(frozen=True)
class CasePresence:
    """The tracks of one case whose labels may overlap."""

    saved: Sequence[Revision] = ()  # the reference of each track
    predicted: Sequence[Prediction] = ()
    hidden: Timeline = field(default_factory=Timeline)

    @cached_property
    def tracks(self) -> dict[str, Timeline]:
        """By track, the saved spans, with predictions where nothing is judged or hidden."""
        spans = {one.track: list(one.timeline) for one in self.saved}
        for track, label, is_listed, guessed in self.predicted:
            label, taken = self._spelled(track, label), list(self.hidden)
            if saved := self.saved_on(track):
                taken += judged_for(label, saved.timeline, saved.judged, is_listed=is_listed)
            spans.setdefault(track, []).extend(
                span if span.label == label else replace(span, label=label)
                for span in (without(guessed, taken) if taken else guessed)
                if span.duration_s >= _SHORTEST_S
            )
        return {track: Timeline(spans[track]) for track in sorted(spans)}

    @cached_property
    def labels(self) -> dict[str, tuple[str, ...]]:
        """By track, the labels that a person or a model has judged here, present or not."""
        names = {one.track: set(one.labels) for one in self.saved}
        for one in self.predicted:
            names.setdefault(one.track, set()).add(self._spelled(one.track, one.label))
        return {track: tuple(sorted(names[track], key=natural_key)) for track in sorted(names)}

    def is_judged(self, track: str, label: str) -> bool:
        """Whether a person or a model has looked for a label here, so that no span means none."""
        if name_key(label) in map(name_key, self.labels.get(track, ())):
            return True
        return (saved := self.saved_on(track)) is not None and EVERY in saved.judged.labels

    def absent(self, track: str) -> Timeline:
        """Where a person has said of one label that it is absent, outside any whole track."""
        if (saved := self.saved_on(track)) is None:
            return Timeline()
        whole = of_label(saved.judged, EVERY)
        return Timeline(
            span
            for label in saved.labels
            for span in without(
                of_label(saved.judged, label), [*whole, *of_label(saved.timeline, label)]
            )
        )

    def saved_on(self, track: str) -> Revision | None:
        return next((one for one in self.saved if one.track == track), None)

    def _spelled(self, track: str, label: str) -> str:
        own = saved.labels if (saved := self.saved_on(track)) else ()
        return next((one for one in own if name_key(one) == name_key(label)), label)


def presence(store: Store, case: str | Case) -> dict[str, Timeline]:
    """By track, a case's tools, events and tags: a person's where judged, else the models'."""
    return presence_of(store, store.cases[case]).tracks


def presence_of(store: Store, case: Case) -> CasePresence:
    models = store.models.active()
    own = (p for p in predictors(store, models) if reaches(models.procedures, p.taught, case.id))
    predicted = [one for predictor in own for one in _predict(predictor, case) or ()]
    return CasePresence(_saved(store, case)[1], predicted, privacy_of(store, case).hidden)


def presence_of_all(store: Store) -> Mapping[int, CasePresence]:
    """By case id. It and each value stay the same object until they differ.

    Not to be called inside a transaction.
    """
    return store.cached(_Cache).now()


class _Cache:
    """Reads again only the cases that have changed, and runs only the predictors that are new."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._latest: Mapping[int, CasePresence] = {}
        self._sources: Sequence[object] = ()
        self._predictor_ids: list[str] = []
        self._predicted: dict[tuple[str, str, float], list[Prediction]] = {}
        self._reading = threading.Lock()

    def now(self) -> Mapping[int, CasePresence]:
        with self._reading:
            store = self._store
            saved, models = _saved_of_all.get(store), store.models.active()
            in_use = predictors(store, models)
            # Only predictions are cut by what is hidden, and finding that out may read frames.
            privacy = privacy_by_case_id(store) if in_use else _NO_PRIVACY
            sources, ids = (saved, privacy, models.procedures), [one.id for one in in_use]
            if ids == self._predictor_ids and _are_same(sources, self._sources):
                return self._latest
            earlier, self._predicted, is_sound = self._predicted, {}, True
            found = {}
            for case, revisions in saved.values():
                predicted = []
                for one in (p for p in in_use if reaches(models.procedures, p.taught, case.id)):
                    key = one.id, case.fingerprint, case.rate_hz
                    if (made := earlier.get(key) or _predict(one, case)) is None:
                        is_sound = False  # mending it changes nothing else, so it is tried again
                    else:
                        predicted += self._predicted.setdefault(key, made)
                hidden = privacy[case.id].hidden if case.id in privacy else Timeline()
                new = CasePresence(revisions, predicted, hidden)
                found[case.id] = old if (old := self._latest.get(case.id)) and old == new else new
            if found != self._latest:
                self._latest = found
            self._sources, self._predictor_ids = sources if is_sound else (), ids
            return self._latest


def _are_same(these: Iterable[object], those: Iterable[object]) -> bool:
    return list(map(id, these)) == list(map(id, those))


def _predict(predictor: Predictor, case: Case) -> list[Prediction] | None:
    """None if the case's results are damaged, which leaves it not judged."""
    with suppress(LibraryError):
        return predictor.predict(case)
    return None


def _saved(store: Store, case: Case) -> tuple[Case, Sequence[Revision]]:
    return case, labels.presence_sets(store, case).get(case.id, [])


def _all_saved(store: Store) -> dict[int, tuple[Case, Sequence[Revision]]]:
    saved = labels.presence_sets(store)
    return {case.id: (case, saved.get(case.id, [])) for case in store.cases}


_NO_PRIVACY: Mapping[int, Privacy] = {}
_saved_of_all = PerCase(of_case=_saved, of_all=_all_saved)
