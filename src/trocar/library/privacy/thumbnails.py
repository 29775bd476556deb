"""Thumbnails: stored frames, for the owner or for a viewer."""

from trocar.library.privacy.hiding import privacy_of, recheck
from trocar.store import Case, Store


def thumbnail(store: Store, case: str | Case, time_s: float, *, safe: bool = False) -> bytes | None:
    """The stored JPEG nearest a time, or None where that is hidden.

    A `safe` one, for a viewer, hides all that an export would.
    """
    found = store.cases[case]
    if safe:
        from trocar.library.privacy.masking import safe_frame  # here, since it loads the decoder

        return safe_frame(store, found, time_s)
    if (privacy := privacy_of(store, found)).is_provisional:
        recheck(store, found, time_s)
        privacy = privacy_of(store, found)
    frames = store.files(found).frames
    nearest = frames.nearest(time_s)
    return None if privacy.hides(float(frames.times_s[nearest])) else frames[nearest]
