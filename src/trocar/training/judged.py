"""What a person has judged on a track whose labels may overlap: present, absent, or not judged.

Beside such a track's spans lies a second timeline, `judged`. A label is present in its own spans,
absent in the rest of its judged stretches, and not judged anywhere else. A track that was given
whole, by a file or a script, is also judged for `EVERY` label that such tracks list.
"""

from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise

import numpy as np

from trocar.labels.names import OUTSIDE_TRACK, track_key
from trocar.privacy.stretches import without
from trocar.timeline import PHASE_TRACK, Span, Timeline
from trocar.training.arrays import Floats, Times

TAG_TRACK = "tags"
EVERY = ""

_DENSE_SPANS = 10
_UNFINISHED_GAPS = 3.0


def is_presence_track(track: str) -> bool:
    """Whether each of a track's labels is present or absent, whatever the others are."""
    return track_key(track) not in (PHASE_TRACK, OUTSIDE_TRACK)


def judged_whole(track: str, timeline: Timeline, *, duration_s: float) -> Timeline:
    """What a track that was given whole has judged: all of the case, as a rule.

    But many spans that stop, or start, far from the case's end are work left unfinished.
    """
    spans = [span for span in timeline if span.source == "person"]
    if not spans or not is_presence_track(track):
        return Timeline()
    covered = Timeline(Span(span.start_s, span.end_s) for span in spans).joined()
    start_s, end_s = 0.0, max(duration_s, covered.end_s)
    if len(spans) >= _DENSE_SPANS:
        first_s, last_s = covered.spans[0].start_s, covered.end_s
        gaps_s = [later.start_s - earlier.end_s for earlier, later in pairwise(covered)]
        usual_s = max(_UNFINISHED_GAPS * max(gaps_s, default=0), (last_s - first_s) / 10)
        start_s = start_s if first_s <= usual_s else first_s
        end_s = end_s if end_s - last_s <= usual_s else last_s
    # Tags come one at a time, so a file of some says nothing of the others.
    labels = [*Timeline(spans).labels, *([] if track == TAG_TRACK else [EVERY])]
    return Timeline(Span(start_s, end_s, label) for label in labels)


def of_label(spans: Iterable[Span], label: str) -> Timeline:
    return Timeline(span for span in spans if span.label == label)


def listed_labels(judged: Timeline) -> set[str]:
    """The labels that a whole track came with, and not those that were painted on it later."""
    wholes = of_label(judged, EVERY)
    return {
        label
        for label in set(judged.labels) - {EVERY}
        if any(not without([whole], of_label(judged, label)) for whole in wholes)
    }


def judged_for(label: str, present: Timeline, judged: Timeline, *, is_listed: bool) -> Timeline:
    """The stretches in which a person has said whether a label is present."""
    labels = {label, EVERY} if is_listed else {label}
    spans = (span for span in (*present, *judged) if span.label in labels)
    return Timeline(Span(span.start_s, span.end_s, label) for span in spans).joined()


def presence_at(
    times_s: Times,
    present: Timeline,
    judged: Timeline,
    *,
    labels: Sequence[str],
    listed: Collection[str],
) -> Floats:
    """Shaped (time, label): 1 where it is present, 0 where absent, and NaN where not judged."""
    presence = np.full((len(times_s), len(labels)), np.nan, dtype=np.float32)
    for column, label in zip(presence.T, labels, strict=True):
        known = judged_for(label, present, judged, is_listed=label in listed)
        column[known.sample(times_s, labels=[label]) == 0] = 0
        column[present.sample(times_s, labels=[label]) == 0] = 1
    return presence
