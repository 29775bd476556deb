"""Every case's phase timeline at once, kept from one call to the next."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import chain

from trocar.cohort import CaseFigures
from trocar.errors import LibraryError
from trocar.labels.words import natural_key
from trocar.library.aliases import alias_of
from trocar.library.phases import CasePhases, predicted_phases
from trocar.metrics.protocols import first_starts_s, order_of_starts
from trocar.store import Case, Store, fields, labels
from trocar.store.active_models import ActiveModels
from trocar.store.per_case import PerCase
from trocar.store.procedures import CaseProcedure, Procedures
from trocar.store.revisions import OpenMark, Revision
from trocar.timeline import PHASE_TRACK, Timeline

_NO_PHASES = Timeline()


@dataclass(frozen=True)
class CaseTimeline:
    case: Case
    fields: Mapping[str, str]
    labelled: Timeline  # accepted predictions included
    predicted: Timeline | None  # None with no model for it, or if its results are damaged
    marks: tuple[OpenMark, ...] = ()  # phases with no end yet, which count in no figure
    procedure: CaseProcedure | None = None
    is_damaged: bool = False
    left_empty: Timeline = _NO_PHASES  # where a person said that there is no phase

    @cached_property
    def alias(self) -> str:
        return alias_of(self.case)

    @cached_property
    def timeline(self) -> Timeline:
        """As `Library.phases` gives it, and empty where there are no phases."""
        return CasePhases(self.labelled, self.predicted or _NO_PHASES, self.left_empty).merged()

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

    def __init__(self, by_id: Mapping[int, CaseTimeline]) -> None:
        self.by_id = by_id
        self.cases = tuple(sorted(by_id.values(), key=lambda one: natural_key(one.case.name)))
        self.damaged = [one for one in self.cases if one.is_damaged]

    @cached_property
    def phases(self) -> tuple[str, ...]:
        """The library's phases: those of each procedure in turn."""
        return tuple(dict.fromkeys(chain(*self._phases_by_procedure.values())))

    def phases_of(self, procedure: str) -> tuple[str, ...]:
        """A procedure's phases in their usual order."""
        return self._phases_by_procedure.get(procedure, ())

    @cached_property
    def _phases_by_procedure(self) -> dict[str, tuple[str, ...]]:
        """The procedure that was labelled first comes first, so a new one moves no colour."""
        starts_s = defaultdict(list)
        for one in sorted(self.cases, key=lambda one: (not one.labelled, one.case.id)):
            if one.starts_s:
                starts_s[one.procedure.name if one.procedure else ""].append(one.starts_s)
        return {name: order_of_starts(own) for name, own in starts_s.items()}

    def to_rows(self) -> Iterator[dict[str, object]]:
        """A row for each span of each case."""
        for one in self.cases:
            about = {"case": one.case.name, "procedure": one.procedure and one.procedure.name}
            yield from (about | asdict(span) for span in one.timeline)

    @cached_property
    def by_alias(self) -> dict[str, CaseTimeline]:
        return {one.alias: one for one in self.cases}


class TimelineCache:
    """A cache that gives the same `Timelines` until a case changes, then reads only that case."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._latest = Timelines({})
        self._procedures: Procedures | None = None
        self._rereadings = 0
        self._reading = threading.Lock()

    def now(self) -> Timelines:
        store = self._store
        with self._reading:
            models = store.models.active()
            # Mending a case's results changes nothing in the catalogue, so those are tried again.
            self._rereadings += any(_read_case(store, d.case) != d for d in self._latest.damaged)
            serving = {
                one.name: (model.id, model.renamed)
                for one in models.procedures.all
                if (model := models.with_id(one.model_id))
            }
            by_id = _per_case.get(store, key=(serving, self._rereadings))
            # Naming or labelling one case can change the procedure of others.
            if (procedures := models.procedures) is not self._procedures:
                self._procedures = procedures
                if any(one.procedure != procedures.of(key) for key, one in by_id.items()):
                    self._rereadings += 1
                    by_id = _per_case.get(store, key=(serving, self._rereadings))
            if by_id is not self._latest.by_id:
                self._latest = Timelines(by_id)
            return self._latest


def timelines(store: Store) -> Timelines:
    """Every case with its alias, fields and phases. The same object until something changes."""
    return store.cached(TimelineCache).now()


def _read_case(store: Store, case: Case) -> CaseTimeline:
    own = labels.find(store, case, PHASE_TRACK) or Revision.blank(PHASE_TRACK)
    return _predicted(
        store,
        store.models.active(),
        CaseTimeline(
            case, fields.of_case(store, case), own.timeline, None, own.marks, left_empty=own.judged
        ),
    )


def _read_all(store: Store) -> dict[int, CaseTimeline]:
    models, all_fields = store.models.active(), fields.of_all(store)
    all_labels = labels.current_of_all(store, track=PHASE_TRACK)
    all_marks, all_empty = labels.open_marks(store), labels.left_empty(store)
    return {
        case.id: _predicted(
            store,
            models,
            CaseTimeline(
                case,
                all_fields.get(case.id, {}),
                all_labels.get(case.id, {}).get(PHASE_TRACK, _NO_PHASES),
                None,
                all_marks.get(case.id, ()),
                left_empty=all_empty.get(case.id, _NO_PHASES),
            ),
        )
        for case in store.cases
    }


def _predicted(store: Store, models: ActiveModels, one: CaseTimeline) -> CaseTimeline:
    """With its procedure, and what that procedure's model makes of it."""
    case, model = one.case, models.model_for(one.case, "phases")
    one = replace(one, procedure=models.procedures.of(case.id))
    try:
        return replace(one, predicted=predicted_phases(store, case, model)) if model else one
    except LibraryError:
        return replace(one, is_damaged=True)


_per_case = PerCase(of_case=_read_case, of_all=_read_all)
