"""A search's filters, turned into the cases and stretches in which hits may lie."""

from collections.abc import Callable, Collection, Sequence

from trocar.errors import LibraryError, UsageError
from trocar.index.scope import Scope, Stretches
from trocar.labels.names import name_key
from trocar.library.filters import FieldFilter, chosen_ids, spellings_of
from trocar.library.mentions import Mentions, Name, mentions
from trocar.library.privacy.hiding import privacy_by_case_id
from trocar.library.timelines import TimelineCache, Timelines
from trocar.store import Store
from trocar.store.index import Snapshot
from trocar.timeline import PHASE_TRACK


class Scopes:
    """Builds each search's `Scope`, and caches intervals until their labels change."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._kept: dict[tuple[str, str], tuple[object, Stretches]] = {}

    def scope(
        self,
        snapshot: Snapshot,
        *,
        within: Sequence[str],
        only: Collection[int] | None,
        case_fields: FieldFilter,
        phases: Sequence[str],
        labelled: Sequence[str],
        left_out: int | None,
        barred: Stretches,
    ) -> Scope:
        if within and not chosen_ids(self._store, within=within):
            listed = " or ".join(map(repr, within))
            raise UsageError(f"no case matches {listed}", code="no_such_case")
        case_ids = set(snapshot.cases)
        if within or case_fields or only is not None:
            case_ids &= chosen_ids(self._store, within=within, fields=case_fields, case_ids=only)
        wanted = [self._labelled(label) for label in labelled]
        if phases:
            wanted.append(Stretches.union(map(self._in_phase, phases)))
        barred = Stretches.union([self._never_hits(), barred])
        return Scope(frozenset(case_ids - {left_out}), tuple(wanted), barred)

    def _never_hits(self) -> Stretches:
        """The one place to bar stretches of cases from every search, whatever its filters."""
        privacy = privacy_by_case_id(self._store)
        hidden = (
            (case_id, span.start_s, span.end_s)
            for case_id, its in privacy.items()
            for span in its.hidden
        )
        return self._keep(("hidden", ""), privacy, lambda: Stretches.of(hidden))

    def _in_phase(self, name: str) -> Stretches:
        timelines = self._sound_timelines()
        return self._keep(
            ("phase", name_key(name)), timelines, lambda: _in_phase(self._store, name, timelines)
        )

    def _labelled(self, name: str) -> Stretches:
        """Where a label holds on any track, by a person's word or a model's."""
        self._sound_timelines()
        index = mentions(self._store)

        def find() -> Stretches:
            names = _names_of(self._store, name, index)
            return Stretches.of(
                (case_id, span.start_s, span.end_s)
                for case_id, case in index.by_id.items()
                for one in names
                for span in case.spans.get(one, ())
            )

        return self._keep(("label", name_key(name)), index, find)

    def _sound_timelines(self) -> Timelines:
        if damaged := (timelines := self._store.cached(TimelineCache).now()).damaged:
            name = damaged[0].case.name
            raise LibraryError(f"the phases of {name} are damaged", code="results_damaged")
        return timelines

    def _keep(
        self, key: tuple[str, str], source: object, find: Callable[[], Stretches]
    ) -> Stretches:
        kept = self._kept.get(key)
        if kept is None or (kept[0] is not source and kept[0] != source):
            kept = self._kept[key] = source, find()
        return kept[1]


def unjudged_notes(
    store: Store, case_ids: Collection[int], *, phases: Sequence[str], labelled: Sequence[str]
) -> list[str]:
    """Of the labels that a search is narrowed to, those that some cases were never judged for."""
    if not (phases or labelled):
        return []
    index = mentions(store)
    names = {name for label in labelled for name in _names_of(store, label, index)}
    spelled = spellings_of(
        phases, among={*index.timelines.phases, *_taught_phases(store)}, kind="phase"
    )
    return index.unjudged_notes(names | {(PHASE_TRACK, one) for one in spelled}, case_ids)


def _taught_phases(store: Store) -> set[str]:
    """A model's phase may be asked for, though no case shows it."""
    models = store.models.active().of_task("phases")
    return {label for model in models for label in model.metadata.labels}


def _in_phase(store: Store, name: str, timelines: Timelines) -> Stretches:
    spellings = spellings_of(
        [name], among={*timelines.phases, *_taught_phases(store)}, kind="phase"
    )
    return Stretches.of(
        (one.case.id, span.start_s, span.end_s)
        for one in timelines.cases
        for span in one.timeline
        if span.label in spellings
    )


def _names_of(store: Store, label: str, index: Mentions) -> set[Name]:
    known = index.names(index.by_id) | {(PHASE_TRACK, one) for one in _taught_phases(store)}
    spellings = spellings_of([label], among={its for _, its in known}, kind="label")
    return {name for name in known if name[1] in spellings}
