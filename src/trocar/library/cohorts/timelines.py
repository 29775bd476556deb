"""Every case's phase timeline at once, kept from one call to the next."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from trocar.cohort import CaseFigures
from trocar.errors import LibraryError, UsageError
from trocar.learning import Model
from trocar.library.cohorts.aliases import alias_of, as_alias
from trocar.library.phases import fill_gaps, predicted_phases
from trocar.metrics import phase_order
from trocar.store import Case, Store, fields, labels
from trocar.timeline import PHASE_TRACK, Timeline

_NO_PHASES = Timeline()


@dataclass(frozen=True)
class TimedCase:
    case: Case
    fields: Mapping[str, str]
    labelled: Timeline  # accepted predictions included
    predicted: Timeline | None  # None with no model, or if the case's results are damaged

    @cached_property
    def alias(self) -> str:
        return alias_of(self.case)

    @cached_property
    def timeline(self) -> Timeline:
        """As `Library.phases` gives it, and empty where there are no phases."""
        return fill_gaps(self.labelled, self.predicted) if self.predicted else self.labelled

    def figures(self, *, aliased: bool) -> CaseFigures:
        return self._aliased_figures if aliased else self._figures

    @cached_property
    def _figures(self) -> CaseFigures:
        return CaseFigures.of(self.case.name, self.timeline, duration_s=self.case.duration_s)

    @cached_property
    def _aliased_figures(self) -> CaseFigures:
        return replace(self._figures, case=self.alias)


class Timelines:
    """A library at one moment. What has not changed since an earlier one is not read again."""

    def __init__(self, store: Store, *, earlier: "Timelines | None" = None) -> None:
        # Read first, so that a change made meanwhile leaves this out of date rather than wrong.
        self.revision = store.catalogue.revision
        self._model: Model | None = store.models.active().get("phases")
        known = earlier.by_id if earlier and earlier._model is self._model else {}
        all_fields = fields.of_all(store)
        all_labels = labels.current_of_all(store, track=PHASE_TRACK)
        self.by_id: dict[int, TimedCase] = {}
        for case in store.cases:
            before = known.get(case.id)
            predicted = before.predicted if before and before.case == case else None
            now = TimedCase(
                case,
                all_fields.get(case.id, {}),
                all_labels.get(case.id, {}).get(PHASE_TRACK, _NO_PHASES),
                predicted or self._predict(store, case),
            )
            self.by_id[case.id] = before if before and before == now else now
        self.cases = tuple(self.by_id.values())  # by name
        self.damaged = [one for one in self.cases if self._model and one.predicted is None]

    @cached_property
    def phases(self) -> tuple[str, ...]:
        """The library's phases in their usual order, which gives each its colour."""
        timelines = [one.timeline for one in self.cases if one.timeline]
        return phase_order(timelines) if timelines else ()

    @cached_property
    def by_name(self) -> dict[str, TimedCase]:
        return {one.case.name: one for one in self.cases}

    @cached_property
    def by_alias(self) -> dict[str, TimedCase]:
        return {one.alias: one for one in self.cases}

    def with_alias(self, alias: str) -> TimedCase:
        if found := self.by_alias.get(as_alias(alias)):
            return found
        raise UsageError(f"no case in this library has the alias {alias!r}")

    def is_current(self, store: Store) -> bool:
        """Mending a case's results changes nothing in the catalogue, so those are tried again."""
        return self.revision == store.catalogue.revision and not any(
            self._predict(store, one.case) for one in self.damaged
        )

    def _predict(self, store: Store, case: Case) -> Timeline | None:
        try:
            return predicted_phases(store, case, self._model) if self._model else None
        except LibraryError:
            return None
