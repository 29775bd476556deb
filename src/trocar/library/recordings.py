"""Opening a case's recording, provided that it is still where it was."""

from collections.abc import Sequence

from trocar import video
from trocar.errors import InputError, Message, reworded
from trocar.store import Case, Source, Store


def open_recording(store: Store, case: Case) -> "video.Recording":
    """A case's recording, read as when it was indexed, provided that it is still the same one."""
    sources = store.cases.sources(case)
    if missing := missing_recording(sources):
        raise InputError(reworded(missing, f"{case.name}: {missing}"))
    paths = [source.path for source in sources]
    readings = list(map(case.reading_of, range(len(paths))))
    shortcut = store.files(case).shortcut()
    return video.Recording(paths, fps=case.frame_rate, shortcut=shortcut, readings=readings)


def missing_recording(sources: Sequence[Source]) -> str | None:
    for source in sources:
        if not source.is_in_place():
            return Message(f"the recording is no longer at {source.path}", code="recording_moved")
    return None
