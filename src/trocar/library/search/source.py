"""Where a query's own footage lies in the library."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from io import BytesIO

import numpy as np
from PIL import Image

from trocar.errors import InputError
from trocar.index.ranking import Match
from trocar.index.scope import Scope
from trocar.index.sources import find_source
from trocar.index.steps import Vectors, unit
from trocar.library.recordings import open_recording
from trocar.library.search.query import Query
from trocar.store import Case, Store
from trocar.store.index import Snapshot

_THUMBNAIL = (16, 16)
_SAME_PICTURE = 0.98  # the correlation of thumbnails
_LOOKING_HZ = 12.5


def own_footage(store: Store, snapshot: Snapshot, query: Query, scope: Scope) -> Match | None:
    """The query's own place, if that may be a hit."""
    if query.case:
        case, start_s = query.case, query.start_s
    else:
        assert query.sketches
        origin = find_source(list(snapshot.cases.values()), *query.sketches)
        if origin is None or not scope.holds(origin.case_id):
            return None
        case, start_s = snapshot.cases[origin.case_id].case, origin.starts_s[0]
        if query.is_still and _is_worth_a_look(case, origin.starts_s):
            start_s = _look_in_recording(store, case, query.picture_at(0), origin.starts_s)
    bounds_s = scope.trim(case.id, start_s, min(start_s + query.length_s, case.duration_s))
    return Match(case.id, *bounds_s, score=1.0) if bounds_s else None


def _is_worth_a_look(case: Case, places_s: Sequence[float]) -> bool:
    """Whether a still fits places that are far apart, and pictures that were not kept can tell."""
    in_doubt = max(abs(place_s - places_s[0]) for place_s in places_s) > 1.5 / case.rate_hz
    return in_doubt and case.frame_rate > 1.5 * case.rate_hz


def _look_in_recording(store: Store, case: Case, still: bytes, places_s: Sequence[float]) -> float:
    """The time of the very picture, near one of the places; else the first place."""
    wanted, best = _thumbnail(still), (_SAME_PICTURE, places_s[0])
    with suppress(InputError):  # search works without the recordings
        recording = open_recording(store, case)
        for start_s, end_s in _around(places_s, reach_s=0.75 / case.rate_hz):
            rate_hz = max(_LOOKING_HZ, 2 * case.rate_hz)
            with closing(recording.sample(rate_hz, start_s=start_s, end_s=end_s)) as frames:
                best = max(
                    [best, *((float(wanted @ _thumbnail(f.jpeg)), f.time_s) for f in frames)]
                )
    return best[1]


def _around(places_s: Sequence[float], *, reach_s: float) -> Iterator[tuple[float, float]]:
    ordered = np.sort(places_s)
    for run in np.split(ordered, 1 + np.flatnonzero(np.diff(ordered) > 2 * reach_s)):
        yield max(float(run[0]) - reach_s, 0), float(run[-1]) + reach_s


def _thumbnail(jpeg: bytes) -> Vectors:
    image = Image.open(BytesIO(jpeg)).convert("L").resize(_THUMBNAIL, Image.Resampling.BOX)
    values = np.asarray(image, np.float32).ravel()
    return unit(values - values.mean())
