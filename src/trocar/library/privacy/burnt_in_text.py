"""Looking for a case's burnt-in text when it is first needed, and remembering where it is."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from trocar.errors import InputError
from trocar.library.recordings import open_recording
from trocar.privacy.boxes import Box, joined
from trocar.privacy.text import METHOD
from trocar.progress import Progress, silent
from trocar.store import Case, Store, found_text
from trocar.store.found_text import FoundText
from trocar.store.sources import fingerprint_of_parts

if TYPE_CHECKING:
    from filelock import BaseFileLock

    from trocar.video import Recording

_STAGE = "Looking for text"
# A picture is cleared by the close look at its own second and at the one on either side.
_AROUND = 1
_LONGEST_RUN = 20  # seconds looked at between two reports of progress, and two saves


class CaseText:
    """The text of one case. All of it is surveyed, and what leaves is looked at closely, once."""

    def __init__(
        self, store: Store, case: Case, *, recording: Callable[[], "Recording"] | None = None
    ) -> None:
        """`recording` gives the case's recording, if the caller may have it open already."""
        self._store, self._case = store, case
        self._open = recording or (lambda: open_recording(store, case))
        # A recording that was saved anew may have gained a caption, so it is looked at afresh.
        files, saves = store.files(case), [one.rewritten for one in store.cases.sources(case)]
        save = f"-{fingerprint_of_parts([one or '' for one in saves])}" if any(saves) else ""
        self._as_indexed = found_text.file_of(files, method=METHOD)
        self.file = found_text.file_of(files, method=METHOD + save)
        self._found = found_text.read(self.file)

    @property
    def is_surveyed(self) -> bool:
        return self._found is not None

    @property
    def boxes(self) -> list[Box]:
        """What has been found so far: the same object until more is."""
        return self._found.boxes if self._found else []

    def survey(self, *, progress: Progress = silent) -> FoundText:
        """Look across the whole case, unless that is done. It raises if it cannot."""
        if self._found is None:
            with self._lock():
                self._found = found_text.read(self.file) or self._surveyed(progress)
        return self._found

    def look_closely(
        self, start_s: float, end_s: float, *, ahead: int = 0, progress: Progress = silent
    ) -> None:
        """Make sure of the pictures that start in a stretch.

        If that takes a look, it goes `ahead` seconds further, since a longer run is cheaper.
        """
        found = self.survey(progress=progress)
        first, stop = max(int(start_s) - _AROUND, 0), int(end_s) + 1 + _AROUND
        if found.is_looked_at[first:stop].all():
            return
        from trocar.privacy.text import finding

        found = self._found = found_text.read(self.file) or found  # others may have looked since
        stop = min(stop + ahead, len(found.is_looked_at))
        while len(waiting := first + np.flatnonzero(~found.is_looked_at[first:stop])):
            run = waiting[waiting == waiting[0] + np.arange(len(waiting))][:_LONGEST_RUN]
            progress(_STAGE, int(run[0]) - first, stop - first)
            boxes = finding.look_closely(self._recording, int(run[0]), int(run[-1]) + 1)
            with self._lock():
                known = found_text.read(self.file) or found
                known.is_looked_at[run] = True
                found = self._found = FoundText(joined(known.boxes + boxes), known.is_looked_at)
                found_text.write(self.file, found)

    @cached_property
    def _recording(self) -> "Recording":
        return self._open()

    def _surveyed(self, progress: Progress) -> FoundText:
        from trocar.privacy.text import finding

        case = self._case
        boxes = finding.survey(
            self._recording, reached=lambda time_s: progress(_STAGE, time_s, case.duration_s)
        )
        if boxes is None:
            raise InputError(f"{case.name} is too damaged to be looked at for text")
        if earlier := found_text.read(self._as_indexed):  # the stored frames still have that text
            boxes = joined(boxes + earlier.boxes)
        found = FoundText(boxes, np.zeros(math.ceil(case.duration_s), bool))
        found_text.write(self.file, found)
        return found

    def _lock(self) -> "BaseFileLock":
        """Not the case's own lock, which training may hold for long."""
        return self._store.case_lock(f"{self._case.fingerprint}-text")
