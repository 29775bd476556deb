"""Finding the cases of an audience: all of them, or one."""

import threading
from collections.abc import Mapping

from trocar.library.annotation.editing import phases_of
from trocar.library.cohorts.timelines import TimedCase, Timelines
from trocar.library.privacy.hiding import Privacy, privacy_by_case_id, privacy_of
from trocar.library.showing.preparing import Preparer
from trocar.library.showing.roster import Roster, Shown, no_case
from trocar.library.verbs import Library
from trocar.store import Case, fields, labels


class Seeing:
    def __init__(
        self, library: Library, *, is_owner: bool, preparer: Preparer | None = None
    ) -> None:
        """With no `preparer`, a viewer's request waits for its case to be surveyed for text."""
        self._preparer = preparer
        self.is_owner = is_owner
        self._library = library
        self._built_from: tuple[object, object] = None, None
        self._latest = Roster()
        self._building = threading.Lock()

    def _roster(self) -> Roster:
        if not self._library.exists:
            return self._latest
        with self._building:
            timelines, privacy = self._library.timelines(), privacy_by_case_id(self._library.store)
            if timelines is not self._built_from[0] or privacy is not self._built_from[1]:
                self._latest = self._rebuilt(timelines, privacy)
                self._built_from = timelines, privacy
            return self._latest

    def _rebuilt(self, timelines: Timelines, privacy: Mapping[int, Privacy]) -> Roster:
        earlier, cases = self._latest.by_row, []
        for timed in timelines.cases:
            # A case that has been removed since the timelines were read has no privacy.
            is_withheld = timed.case.id not in privacy or privacy[timed.case.id].is_withheld
            one = earlier.get(timed.case.id)
            if not (one and one.timed is timed and one.is_withheld == is_withheld):
                one = Shown(timed, is_withheld, to_owner=self.is_owner)
            if self.is_owner or not is_withheld:
                cases.append(one)
        return Roster(cases, phase_order=timelines.phases)

    def _case(self, case_id: str) -> Case:
        """One case as it is now, without going through the whole library after each edit."""
        case = self._still_shown(self._latest, case_id) or self._still_shown(
            self._roster(), case_id
        )
        if case is None:
            raise no_case(case_id)
        return case

    def _still_shown(self, roster: Roster, case_id: str) -> Case | None:
        if case_id not in roster.by_id:
            return None
        store = self._library.store
        case = store.cases.with_id(roster[case_id].timed.case.id)
        is_shown = case and (self.is_owner or not privacy_of(store, case).is_withheld)
        return case if is_shown else None

    def _shown(self, case: Case) -> Shown:
        store = self._library.store
        marks = labels.open_marks(store, case).get(case.id, ())
        timed = TimedCase(case, fields.of_case(store, case), *phases_of(store, case), marks)
        return Shown(timed, privacy_of(store, case).is_withheld, to_owner=self.is_owner)
