"""Telling whether a case from Trocar 0.1.0 shows something other than a player would.

Such a case goes on being read as it was, so that its frames, hides and boxes all still hold, until
its recording is at hand. It is then indexed again, and a new case takes over its work in one step.
"""

from trocar import video
from trocar.errors import InputError
from trocar.library.recordings import missing_recording
from trocar.store import Case, Store
from trocar.video.reading import AS_STORED


class _Outdated(set[int]):
    """The ids of the cases that were found so, since finding out decodes some pictures."""

    def __init__(self, store: Store) -> None:
        super().__init__()


def is_outdated(store: Store, case: Case) -> bool:
    """False while its recording is absent. A case that is found right is not looked at again."""
    if case.readings or not (sources := store.cases.sources(case)) or missing_recording(sources):
        return False
    if case.id in (known := store.cached(_Outdated)):
        return True
    paths, shortcut = [source.path for source in sources], store.files(case).shortcut()
    try:
        readings = video.Recording(paths, fps=case.frame_rate, shortcut=shortcut).readings
    except InputError:
        return False
    if all(reading.is_plain for reading in readings):
        store.cases.set_readings(case, [AS_STORED] * len(sources))
        return False
    known.add(case.id)
    return True
