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
    recheck(store, found, time_s)
    frames = store.files(found).frames
    nearest = frames.nearest(time_s)
    is_hidden = privacy_of(store, found).hides(float(frames.times_s[nearest]))
    return None if is_hidden else frames[nearest]
