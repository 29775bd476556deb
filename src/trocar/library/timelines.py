"""Every case's phase timeline at once, kept from one call to the next."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from trocar.cohort import CaseFigures
from trocar.errors import LibraryError
from trocar.library.aliases import alias_of
from trocar.library.phases import CasePhases, predicted_phases
from trocar.metrics.protocols import first_starts_s, order_of_starts
from trocar.store import Case, Store, fields, labels
from trocar.store.models import ActiveModels
from trocar.store.per_case import PerCase
from trocar.store.revisions import OpenMark
from trocar.timeline import PHASE_TRACK, Timeline

_NO_PHASES = Timeline()


@dataclass(frozen=True)
class CaseTimeline:
    case: Case
    fields: Mapping[str, str]
    labelled: Timeline  # accepted predictions included
    predicted: Timeline | None  # None with no model, or if the case's results are damaged
    marks: tuple[OpenMark, ...] = ()  # phases with no end yet, which count in no figure

    @cached_property
    def alias(self) -> str:
        return alias_of(self.case)

    @cached_property
    def timeline(self) -> Timeline:
        """As `Library.phases` gives it, and empty where there are no phases."""
        return CasePhases(self.labelled, self.predicted or _NO_PHASES).merged()

    @cached_property
    def starts_s(self) -> dict[str, float]:
        return first_starts_s(self.timeline)

    def figures(self, *, aliased: bool) -> CaseFigures:
        return self._aliased_figures if aliased else self._figures

    @cached_property
    def _figures(self) -> CaseFigures:
        return CaseFigures.of(self.case.name, self.timeline, duration_s=self.case.duration_s)

    @cached_property
    def _aliased_figures(self) -> CaseFigures:
        return replace(self._figures, case=self.alias)


class Timelines:
    """The timelines of all cases, as they were at one moment."""

    def __init__(self, by_id: Mapping[int, CaseTimeline], *, has_model: bool) -> None:
        self.by_id = by_id
        self.cases = tuple(sorted(by_id.values(), key=lambda one: one.case.name.lower()))
        self.damaged = [one for one in self.cases if one.predicted is None] if has_model else []

    @cached_property
    def phases(self) -> tuple[str, ...]:
        """The library's phases in their usual order."""
        starts_s = [one.starts_s for one in self.cases]
        return order_of_starts(starts_s) if any(starts_s) else ()

    @cached_property
    def by_alias(self) -> dict[str, CaseTimeline]:
        return {one.alias: one for one in self.cases}


class TimelineCache:
    """A cache that gives the same `Timelines` until a case changes, then reads only that case."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._latest = Timelines({}, has_model=False)
        self._mendings = 0
        self._reading = threading.Lock()

    def now(self) -> Timelines:
        store = self._store
        with self._reading:
            models = store.models.active()
            model = models.get("phases")
            # Mending a case's results changes nothing in the catalogue, so those are tried again.
            self._mendings += any(_predict(store, one.case, models) for one in self._latest.damaged)
            by_id = _per_case.get(store, key=(model and model.id, self._mendings))
            if by_id is not self._latest.by_id:
                self._latest = Timelines(by_id, has_model=model is not None)
            return self._latest


def timelines(store: Store) -> Timelines:
    """Every case with its alias, fields and phases. The same object until something changes."""
    return store.cached(TimelineCache).now()


def _read_case(store: Store, case: Case) -> CaseTimeline:
    labelled = labels.current(store, case, track=PHASE_TRACK).get(PHASE_TRACK, _NO_PHASES)
    predicted = _predict(store, case, store.models.active())
    marks = labels.open_marks(store, case).get(case.id, ())
    return CaseTimeline(case, fields.of_case(store, case), labelled, predicted, marks)


def _read_all(store: Store) -> dict[int, CaseTimeline]:
    models, all_fields = store.models.active(), fields.of_all(store)
    all_labels = labels.current_of_all(store, track=PHASE_TRACK)
    all_marks = labels.open_marks(store)
    return {
        case.id: CaseTimeline(
            case,
            all_fields.get(case.id, {}),
            all_labels.get(case.id, {}).get(PHASE_TRACK, _NO_PHASES),
            _predict(store, case, models),
            all_marks.get(case.id, ()),
        )
        for case in store.cases
    }


def _predict(store: Store, case: Case, models: ActiveModels) -> Timeline | None:
    model = models.model_for(case, "phases")
    try:
        return predicted_phases(store, case, model) if model else None
    except LibraryError:
        return None


_per_case = PerCase(of_case=_read_case, of_all=_read_all)
