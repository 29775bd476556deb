"""A search's filters, turned into the cases and stretches in which hits may lie."""

import re
from collections.abc import Collection, Mapping, Sequence
from fnmatch import translate
from functools import cached_property

from trocar.errors import UsageError
from trocar.labels.names import name_key
from trocar.learning import Model
from trocar.library.phases import fill_gaps, predicted_phases
from trocar.library.privacy import privacy_of_all
from trocar.retrieval.scope import Scope, Stretches
from trocar.store import Store, fields, labels
from trocar.store.cases import printable
from trocar.store.index import Snapshot
from trocar.timeline import PHASE_TRACK, Timeline

_Tracks = Mapping[int, Mapping[str, Timeline]]  # by case id, then track


class Scopes:
    """The filters of one snapshot of a library. What they look up is kept for later searches."""

    def __init__(self, store: Store, snapshot: Snapshot, *, earlier: "Scopes | None") -> None:
        self.snapshot = snapshot
        self._store = store
        self._model: Model | None = store.models.active().get("phases")
        self._predicted: dict[int, Timeline] = {}
        if earlier and earlier._model is self._model:
            self._predicted = {
                case_id: timeline
                for case_id, timeline in earlier._predicted.copy().items()
                if case_id in snapshot.cases
            }
        self._stretches: dict[tuple[str | None, str], Stretches] = {}

    def scope(
        self,
        *,
        within: Sequence[str],
        only: Collection[int] | None,
        case_fields: Mapping[str, str],
        phases: Sequence[str],
        labelled: Sequence[str],
        left_out: int | None,
        barred: Stretches,
    ) -> Scope:
        case_ids = self._within(within) if within else set(self.snapshot.cases)
        if only is not None:
            case_ids &= set(only)
        if case_fields:
            case_ids &= fields.matching(self._store, case_fields)
        wanted = [self._named(label, track=None) for label in labelled]
        if phases:
            wanted.append(Stretches.union(self._named(name, track=PHASE_TRACK) for name in phases))
        barred = Stretches.union([self._never_hits, barred])
        return Scope(frozenset(case_ids - {left_out}), tuple(wanted), barred)

    def phases(self, case_id: int) -> Timeline:
        """As `Library.phases` gives them, and empty where there are none."""
        case = self.snapshot.cases[case_id].case
        return self._filled(case_id, labels.current(self._store, case))

    @cached_property
    def _never_hits(self) -> Stretches:
        """The one place to bar stretches of cases from every search, whatever its filters."""
        return Stretches.of(
            (case_id, span.start_s, span.end_s)
            for case_id, privacy in privacy_of_all(self._store).items()
            for span in privacy.hidden
        )

    def _filled(self, case_id: int, tracks: Mapping[str, Timeline]) -> Timeline:
        labelled = tracks.get(PHASE_TRACK, Timeline())
        if self._model is None:
            return labelled
        if case_id not in self._predicted:
            case = self.snapshot.cases[case_id].case
            self._predicted[case_id] = predicted_phases(self._store, case, self._model)
        return fill_gaps(labelled, self._predicted[case_id])

    @cached_property
    def _tracks(self) -> _Tracks:
        stored = labels.current_of_all(self._store)
        return {
            case_id: {**tracks, PHASE_TRACK: self._filled(case_id, tracks)}
            for case_id in self.snapshot.cases
            for tracks in [stored.get(case_id, {})]
        }

    def _named(self, name: str, *, track: str | None) -> Stretches:
        """Where a label holds, on one track or on any."""
        if (known := self._stretches.get((track, name_key(name)))) is not None:
            return known
        timelines = [
            (case_id, timeline)
            for case_id, tracks in self._tracks.items()
            for its_track, timeline in tracks.items()
            if track in (None, its_track)
        ]
        names = {label for _, timeline in timelines for label in timeline.labels}
        names.update(self._model.about["labels"] if self._model else ())
        spellings = {label for label in names if name_key(label) == name_key(name)}
        if not spellings:
            listed = ", ".join(sorted(names)) or "none yet"
            raise UsageError(f"there is no {track or 'label'} {name!r}; the library has: {listed}")
        self._stretches[track, name_key(name)] = Stretches.of(
            (case_id, span.start_s, span.end_s)
            for case_id, timeline in timelines
            for span in timeline
            if span.label in spellings
        )
        return self._stretches[track, name_key(name)]

    def _within(self, globs: Sequence[str]) -> set[int]:
        pattern = name_pattern(globs)
        found = {case.id for case in self.snapshot.cases.values() if pattern.match(case.case.name)}
        if not found:
            listed = " or ".join(map(repr, globs))
            raise UsageError(f"no case matches {listed}; `trocar cases` lists them")
        return found


def name_pattern(globs: Sequence[str]) -> re.Pattern[str]:
    """A name such as `op [2]` matches itself too, though it reads as a glob."""
    typed = map(printable, globs)
    return re.compile("|".join(rf"{translate(g)}|{re.escape(g)}\Z" for g in typed), re.IGNORECASE)
