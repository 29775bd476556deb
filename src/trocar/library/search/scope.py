"""A search's filters, turned into the cases and stretches in which hits may lie."""

from collections.abc import Callable, Collection, Iterable, Sequence

from trocar.errors import LibraryError, UsageError
from trocar.index.scope import Scope, Stretches
from trocar.labels.names import name_key
from trocar.library.filters import FieldFilter, chosen_ids, spellings_of
from trocar.library.privacy.hiding import privacy_by_case_id
from trocar.library.timelines import TimelineCache, Timelines
from trocar.store import Store, labels
from trocar.store.index import Snapshot
from trocar.store.per_case import PerCase
from trocar.timeline import Timeline

_tracks = PerCase(of_case=labels.current, of_all=labels.current_of_all)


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
        phases = ((one.case.id, one.timeline) for one in timelines.cases)
        return self._keep(
            ("phase", name_key(name)), timelines, lambda: self._named(name, phases, kind="phase")
        )

    def _labelled(self, name: str) -> Stretches:
        """Where a label holds on any track, the model's phases included."""
        timelines, tracks = self._sound_timelines(), _tracks.get(self._store)

        def find() -> Stretches:
            every = [(one.case.id, one.timeline) for one in timelines.cases]
            every += [(case_id, each) for case_id, own in tracks.items() for each in own.values()]
            return self._named(name, every, kind="label")

        return self._keep(("label", name_key(name)), (timelines, tracks), find)

    def _sound_timelines(self) -> Timelines:
        if damaged := (timelines := self._store.cached(TimelineCache).now()).damaged:
            name = damaged[0].case.name
            raise LibraryError(f"the phases of {name} are damaged", code="results_damaged")
        return timelines

    def _named(self, name: str, among: Iterable[tuple[int, Timeline]], *, kind: str) -> Stretches:
        spans = [(case_id, span) for case_id, timeline in among for span in timeline]
        names = {span.label for _, span in spans}
        if model := self._store.models.active().get("phases"):
            names.update(model.metadata.labels)
        spellings = spellings_of([name], among=names, kind=kind)
        return Stretches.of(
            (case_id, span.start_s, span.end_s)
            for case_id, span in spans
            if span.label in spellings
        )

    def _keep(
        self, key: tuple[str, str], source: object, find: Callable[[], Stretches]
    ) -> Stretches:
        kept = self._kept.get(key)
        if kept is None or (kept[0] is not source and kept[0] != source):
            kept = self._kept[key] = source, find()
        return kept[1]
