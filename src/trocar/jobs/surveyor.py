"""The surveyor, which looks for text and insets ahead of time, so that viewers seldom wait."""

import logging
import threading
from concurrent.futures import CancelledError
from contextlib import suppress

from trocar.errors import TrocarError
from trocar.library.intake.batch import read_again
from trocar.library.privacy.case_boxes import is_surveyed
from trocar.library.verbs import Library
from trocar.store import Case

_QUICK_S = 300  # a case as short as this is surveyed while its viewer waits
_POLL_S = 3

_log = logging.getLogger(__name__)


class Surveyor:
    """One thread, which takes the cases that viewers are waiting for first, then the newest."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._wanted: dict[int, None] = {}  # by case id, in the order of asking
        self._failures: dict[int, Exception] = {}
        self._tried: set[int] = set()
        self._woken, self._is_stopped = threading.Event(), False
        self._thread = threading.Thread(target=self._work, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._is_stopped = True
        self._woken.set()
        self._thread.join(timeout=10)  # it may be waiting for another process's lock

    def is_ready(self, case: Case, *, hurry: bool) -> bool:
        """Whether a viewer's request would be answered soon. If not, `hurry` puts the case first.

        Raises what kept a hurried case from being surveyed.
        """
        if case.duration_s <= _QUICK_S or is_surveyed(self._library.store, case):
            return True
        if not hurry:
            self._tried.discard(case.id)  # its recording may be back, or its survey erased
        elif failure := self._failures.pop(case.id, None):
            raise failure
        else:
            self._wanted[case.id] = None
            self._woken.set()
        return False

    def _work(self) -> None:
        while not self._is_stopped:
            self._woken.wait(_POLL_S)
            self._woken.clear()
            with suppress(TrocarError, OSError):  # the catalogue is busy or away: try again later
                waiting = self._waiting()
                while not self._is_stopped and (self._wanted or waiting):
                    self._survey(next(iter(self._wanted.copy()), None) or waiting.pop())

    def _waiting(self) -> list[int]:
        if not self._library.exists:
            return []
        return sorted(self._library.store.cases.fingerprints().keys() - self._tried)

    def _survey(self, case_id: int) -> None:
        def give_way(stage: str, done: float, total: float) -> None:
            if self._is_stopped or (self._wanted and case_id not in self._wanted):
                raise CancelledError

        store = self._library.store
        try:
            if case := store.cases.with_id(case_id):
                read_again(store, [case], progress=give_way)
            if case := store.cases.with_id(case_id):  # else a new one is in its place
                self._library.boxes(case, progress=give_way)
        except CancelledError:
            return
        except Exception as error:  # one bad recording must not hold up the others
            if not isinstance(error, TrocarError | OSError):
                _log.exception("a case could not be surveyed")
            if case_id in self._wanted:
                self._failures[case_id] = error
        self._tried.add(case_id)
        self._wanted.pop(case_id, None)
